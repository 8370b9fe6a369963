// The log of a run's events.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hierarchy/level.hpp"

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

// It holds what has happened since the log was last handed on.
class Recorder {
  public:
    // The place of the next event, with room for so many.
    COLDCACHE_INLINE Event* room(size_t count) {
        if (rarely(size + count > events_.size())) {
            events_.resize(2 * (size + count));
        }
        return &events_[size];
    }

    COLDCACHE_INLINE void add(const Event& event) {
        *room(1) = event;
        ++size;
    }

    Event& operator[](size_t index) { return events_[index]; }
    [[nodiscard]] const Event* begin() const { return events_.data(); }
    [[nodiscard]] const Event* end() const { return events_.data() + size; }

    void end_trial() { trial_ends.push_back(static_cast<int64_t>(size)); }
    void clear() {
        size = 0;
        trial_ends.clear();
    }

    size_t size = 0;
    std::vector<int64_t> trial_ends;

  private:
    std::vector<Event> events_;
};

} // namespace coldcache
