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
    Replay(const LevelConfig& icache, const LevelConfig& dcache, uint64_t seed)
        : line_shift_(lowest_one(icache.line_bytes)), icache_(icache.cache, mix(seed, icache.id)),
          dcache_(dcache.cache, mix(seed, dcache.id)) {}

    void apply(const Record& record) {
        switch (record.action) {
        case Action::Fetch:
            ++fetches;
            access(icache_, record, false);
            break;
        case Action::Load:
            ++loads;
            access(dcache_, record, false);
            break;
        case Action::Store:
            ++stores;
            access(dcache_, record, true);
            break;
        case Action::Modify:
            ++loads;
            access(dcache_, record, false);
            ++stores;
            access(dcache_, record, true);
            break;
        case Action::CopyBack: // It moves no line.
            break;
        case Action::Invalidate:
            flushes += record.size == 0 ? 1 : 0;
            invalidate(icache_, record);
            invalidate(dcache_, record);
            break;
        }
    }

    [[nodiscard]] const Tally& icache() const { return icache_.tally(); }
    [[nodiscard]] const Tally& dcache() const { return dcache_.tally(); }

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

    void access(ClassifiedCache& cache, const Record& record, bool is_store) const {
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
    ClassifiedCache icache_;
    ClassifiedCache dcache_;
};

} // namespace coldcache::trace
