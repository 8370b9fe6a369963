// What watches a run. The core is compiled once for each, so an unwatched run pays nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "cache/hierarchy.hpp"
#include "support/fault.hpp"

namespace coldcache {

// engines/measurements.py describes these two.
enum class EventKind : uint8_t { Execute, Skip, Load, Store, Multiply };

struct Event {
    uint32_t pc;
    uint32_t address;
    uint32_t cycles;
    uint8_t kind;
    uint8_t size;
    uint8_t cache;
    bool miss;
};

struct NoRecorder {
    void begin(EventKind /*kind*/, uint32_t /*pc*/, Access /*fetch*/) {}
    void add(EventKind /*kind*/, uint32_t /*address*/, uint8_t /*size*/, Access /*access*/) {}
    void end(uint32_t /*cycles*/) {}
};

class Recorder {
  public:
    static constexpr size_t kMaxEvents = size_t{1} << 26;

    Recorder(bool logs_events, bool counts_fills)
        : logs_events_(logs_events), counts_fills_(counts_fills) {}

    [[nodiscard]] bool is_on() const { return logs_events_ || counts_fills_; }

    // One instruction: `begin`, `add` for each thing that it does, and `end`.
    void begin(EventKind kind, uint32_t pc, Access fetch) {
        pc_ = pc;
        first_event_ = events.size();
        add(kind, pc, 4, fetch);
    }

    void add(EventKind kind, uint32_t address, uint8_t size, Access access) {
        if (access.is_fill && counts_fills_) {
            ++fills[{static_cast<int>(access.cache), address}];
        }
        if (!logs_events_) {
            return;
        }
        if (events.size() == kMaxEvents) {
            throw Fault(Cause::TooManyEvents);
        }
        events.push_back({pc_, address, access.stall, static_cast<uint8_t>(kind), size,
                          static_cast<uint8_t>(access.cache), access.is_miss});
    }

    void end(uint32_t cycles) {
        if (logs_events_) {
            events[first_event_].cycles += cycles;
        }
    }

    std::vector<Event> events;
    std::map<std::pair<int, uint32_t>, uint64_t> fills; // by cache and address

  private:
    bool logs_events_;
    bool counts_fills_;
    uint32_t pc_ = 0;
    size_t first_event_ = 0;
};

} // namespace coldcache
