// The end of every chain: memory with a flat cost, behind the write buffer.
#pragma once

#include <algorithm>

#include "hierarchy/level.hpp"
#include "support/ledger.hpp"

namespace coldcache {

struct MemoryConfig {
    uint32_t fill_cycles = 0;
    uint32_t transfer_cycles = 0;
    uint32_t buffer_entries = 0;
    uint32_t buffer_entry_bytes = 4;
};

// Each entry of the write buffer takes equally long to drain, so one time describes it whole.
class MainMemory final : public Level {
  public:
    MainMemory(const MemoryConfig& config, Ledger& counts) : config(config), counts_(counts) {
        fetch_bytes = config.transfer_cycles == 0 ? kFreeFetches : fetch_bytes;
    }

    Access read(Request request, uint64_t now) override {
        const uint32_t cycles =
            request.is(Request::kLineFill) ? config.fill_cycles : config.transfer_cycles;
        return {now + occupy_bus(request.purpose, cycles)};
    }

    Access write(Request request, uint64_t now) override {
        const bool is_buffered = !request.is(Request::kUnbuffered);
        uint64_t stall = 0;
        if (!is_buffered || !joins_last_entry(request)) {
            const uint64_t bus_time = now - reading_cycles_;
            const uint64_t room = is_buffered ? config.buffer_entries : 0;
            empty_at_ = std::max(empty_at_, bus_time) + config.transfer_cycles;
            stall = empty_at_ - std::min(empty_at_, bus_time + room * config.transfer_cycles);
        }
        if (is_buffered && request.purpose == Purpose::Store) {
            last_buffered_ = request.address;
        }
        counts_.add(Count::WriteStallCycles, stall);
        return {now + stall};
    }

    // For reads that take this long in all, which it returns. Nothing drains meanwhile.
    uint64_t occupy_bus(Purpose purpose, uint64_t cycles) {
        reading_cycles_ += cycles;
        counts_.add(purpose == Purpose::Fetch ? Count::FetchMissCycles : Count::DataMissCycles,
                    cycles);
        return cycles;
    }

    void drain() { empty_at_ = 0; }

    const MemoryConfig config;

  private:
    [[nodiscard]] bool joins_last_entry(Request request) const {
        return request.is(Request::kSequential) && config.buffer_entries != 0 &&
               last_buffered_ + 4 == request.address &&
               request.address % config.buffer_entry_bytes != 0;
    }

    uint64_t reading_cycles_ = 0;
    uint64_t empty_at_ = 0; // of the write buffer, with `reading_cycles_` left out
    uint32_t last_buffered_ = 0;
    Ledger& counts_;
};

} // namespace coldcache
