// Sends a trace's records to an instruction cache and a data cache.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hierarchy/cache_level.hpp"
#include "trace/classified_cache.hpp"
#include "trace/formats.hpp"

namespace coldcache::trace {

class Replay {
  public:
    Replay(const LevelConfig& code, const LevelConfig& data, uint64_t seed)
        : icache(code.cache, mix(seed, code.id)), dcache(data.cache, mix(seed, data.id)),
          line_shift_(lowest_one(code.line_bytes)) {}

    void apply(const Record& record) {
        const Action action = record.action; // a copy-back moves no line
        if (action == Action::Fetch) {
            access(icache, record, false, fetches);
        }
        if (action == Action::Load || action == Action::Modify) {
            access(dcache, record, false, loads);
        }
        if (action == Action::Store || action == Action::Modify) {
            access(dcache, record, true, stores);
        }
        if (action == Action::Invalidate) {
            flushes += record.size == 0 ? 1 : 0;
            invalidate(icache, record);
            invalidate(dcache, record);
        }
    }

    ClassifiedCache icache, dcache;
    uint64_t fetches = 0;
    uint64_t loads = 0;
    uint64_t stores = 0;
    uint64_t flushes = 0;

  private:
    template <typename Visit>
    void for_each_line(const Record& record, Visit visit) const {
        const uint64_t room = ~record.address; // up to the top of the address space
        const uint64_t last = (record.address + std::min(record.size - 1, room)) >> line_shift_;
        for (uint64_t number = record.address >> line_shift_; number <= last; ++number) {
            visit(number);
        }
    }

    void access(ClassifiedCache& cache, const Record& record, bool is_store,
                uint64_t& count) const {
        ++count;
        for_each_line(record, [&](uint64_t number) { cache.access(number, is_store); });
    }

    void invalidate(ClassifiedCache& cache, const Record& record) const {
        if (record.size == 0) {
            cache.flush();
        } else {
            for_each_line(record, [&](uint64_t number) { cache.invalidate(number); });
        }
    }

    unsigned line_shift_;
};

} // namespace coldcache::trace
