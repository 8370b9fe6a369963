// The write buffer. Every entry takes equally long to drain, so one time describes it whole.
#pragma once

#include <algorithm>
#include <cstdint>

namespace coldcache {

class WriteBuffer {
  public:
    WriteBuffer(uint32_t entries, uint32_t drain_cycles)
        : capacity_cycles_(uint64_t{entries} * drain_cycles), drain_cycles_(drain_cycles) {}

    // Takes one entry, and returns how long the core waits for room.
    uint32_t push(uint64_t now) {
        const uint64_t backlog = enqueue(now);
        return backlog - std::min(backlog, capacity_cycles_);
    }

    // Returns how long the core waits for a write that is not buffered, behind those that were.
    uint32_t write_through(uint64_t now) { return enqueue(now); }

    // Nothing drains while a read has the bus. The core waits too, so it does not matter when.
    void pause(uint64_t cycles) { paused_cycles_ += cycles; }

    void clear() { empty_at_ = 0; }

  private:
    uint64_t enqueue(uint64_t now) {
        now -= paused_cycles_;
        empty_at_ = std::max(empty_at_, now) + drain_cycles_;
        return empty_at_ - now;
    }

    uint64_t capacity_cycles_;
    uint32_t drain_cycles_;
    uint64_t paused_cycles_ = 0;
    uint64_t empty_at_ = 0; // with the pauses left out
};

} // namespace coldcache
