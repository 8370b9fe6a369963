// What watches a run. The pipeline is compiled once for each, so an unwatched run pays nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/hardware.hpp"

namespace coldcache {

// engines/measurements.py describes these two.
enum class EventKind : uint8_t { Execute, Skip, Load, Store, Multiply, Divide };

// A floating-point divide's `address` is a hash of its operands, with the top bit set, above the
// bits that its `cycles` can have.
constexpr uint32_t kCycleBits = 10;

struct Event {
    uint32_t pc;
    uint32_t address;
    uint32_t cycles;
    uint8_t kind;
    uint8_t size;
    uint8_t cache;
    bool miss;
};

// One instruction is `begin`, `add` for each thing that it does, and `end`.
struct NoRecorder {
    void begin(const Instruction& /*in*/, const Task& /*task*/, Access /*fetch*/) {}
    void add(EventKind /*kind*/, uint32_t /*address*/, uint8_t /*size*/, uint32_t /*cycles*/,
             Access /*access*/) {}
    void end(uint32_t /*cycles*/, bool /*has_missed_a_fetch*/ = false) {}
};

class Recorder {
  public:
    COLDCACHE_INLINE void begin(const Instruction& in, const Task& task, Access fetch) {
        const bool is_skipped = condition_holds(in, task.cpu) == 0;
        pc_ = task.pc;
        first_event_ = events.size();
        add(is_skipped ? EventKind::Skip : EventKind::Execute, pc_ & ~1U, in.length, 0, fetch);
    }

    COLDCACHE_INLINE void add(EventKind kind, uint32_t address, uint8_t size, uint32_t cycles,
                              Access access) {
        const auto code = static_cast<uint8_t>(kind);
        events.emplace_back() = {pc_, address, cycles, code, size, access.cache, access.is_miss};
    }

    COLDCACHE_INLINE void end(uint32_t cycles, bool has_missed_a_fetch = false) {
        events[first_event_].cycles = cycles;
        events[first_event_].miss |= has_missed_a_fetch;
    }

    void end_trial() { trial_ends.push_back(static_cast<int64_t>(events.size())); }

    // Both are since the log was last handed on.
    std::vector<Event> events;
    std::vector<int64_t> trial_ends;

  private:
    uint32_t pc_ = 0;
    size_t first_event_ = 0;
};

} // namespace coldcache
