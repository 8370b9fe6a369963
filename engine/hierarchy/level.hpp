// One link in the chain from the core to memory. Levels hold no data: they only say how long an
// access takes, and what it changes for later ones.
#pragma once

#include <cstdint>

namespace coldcache {

enum class Purpose : uint8_t { Fetch, Load, Store, WriteBack };

// It fits one host register.
struct Request {
    enum Flags : uint8_t {
        kSequential = 1, // the same instruction has just stored the word before this one
        kLineFill = 2,
        kUnbuffered = 4,
    };

    [[nodiscard]] bool is(Flags flag) const { return (flags & flag) != 0; }

    uint32_t address;
    uint16_t bytes;
    Purpose purpose;
    uint8_t flags = 0;
};

constexpr uint8_t kNoCache = 0;

struct Access {
    uint64_t ready_at;        // when the data is there, or the core may go on from a write
    uint8_t cache = kNoCache; // the id of the level that was asked
    bool is_miss = false;
};

class Level {
  public:
    virtual ~Level() = default;

    virtual Access read(Request request, uint64_t now) = 0;
    virtual Access write(Request request, uint64_t now) = 0;

    // Fetching again from the same aligned run of this many bytes takes no time and changes
    // nothing, so the faster ways fetch only once from each.
    uint32_t fetch_bytes = 4;
    static constexpr uint32_t kFreeFetches = 1U << 31; // not even the first has any effect
};

} // namespace coldcache
