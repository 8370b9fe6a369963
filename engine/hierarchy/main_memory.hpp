// The end of every chain: memory with a flat cost, behind the write buffer.
#pragma once

#include "hierarchy/level.hpp"
#include "hierarchy/write_buffer.hpp"
#include "support/counts.hpp"

namespace coldcache {

struct MemoryConfig {
    uint32_t fill_cycles = 0;
    uint32_t transfer_cycles = 0;
    uint32_t buffer_entries = 0;
    uint32_t buffer_entry_bytes = 4;
};

class MainMemory final : public Level {
  public:
    MainMemory(const MemoryConfig& config, Counts& counts)
        : config(config), buffer_(config.buffer_entries, config.transfer_cycles), counts_(counts) {
        constexpr uint32_t kLongestLine = 1024;
        fetch_bytes = config.transfer_cycles == 0 ? kLongestLine : fetch_bytes;
    }

    Access read(Request request, uint64_t now) override {
        const uint32_t cycles =
            request.is(Request::kLineFill) ? config.fill_cycles : config.transfer_cycles;
        return {now + occupy_bus(request.purpose, cycles)};
    }

    Access write(Request request, uint64_t now) override {
        uint32_t stall = 0;
        if (request.is(Request::kUnbuffered)) {
            stall = buffer_.write_through(now);
        } else if (!joins_last_entry(request)) {
            stall = buffer_.push(now);
        }
        if (!request.is(Request::kUnbuffered) && request.purpose == Purpose::Store) {
            last_buffered_ = request.address;
        }
        counts_[Count::WriteStallCycles] += stall;
        return {now + stall};
    }

    // For reads that take this long in all, which it returns.
    uint64_t occupy_bus(Purpose purpose, uint64_t cycles) {
        buffer_.pause(cycles);
        counts_[purpose == Purpose::Fetch ? Count::FetchMissCycles : Count::DataMissCycles] +=
            cycles;
        return cycles;
    }

    void drain() { buffer_.clear(); }

    const MemoryConfig config;

  private:
    [[nodiscard]] bool joins_last_entry(Request request) const {
        return request.is(Request::kSequential) && config.buffer_entries != 0 &&
               last_buffered_ + 4 == request.address &&
               request.address % config.buffer_entry_bytes != 0;
    }

    WriteBuffer buffer_;
    uint32_t last_buffered_ = 0;
    Counts& counts_;
};

} // namespace coldcache
