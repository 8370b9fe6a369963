// What a cache knows of one line of memory, whether or not it holds it now.
#pragma once

#include <cstdint>

namespace coldcache {

// Times are on the cache's own clock, which ticks at each use and flush.
struct Line {
    static constexpr uint64_t kNoNumber = ~uint64_t{0};
    static constexpr uint64_t kAbsent = 0; // earlier than any epoch
    static constexpr uint64_t kLocked = ~uint64_t{0};

    uint64_t last_used = kAbsent; // a hit counts as a use only if the policy tracks hits
    uint64_t number = kNoNumber;  // its address over the line size
    uint64_t dirty_since = 0;     // the epoch in which `dirty_halves` was written
    uint32_t set = 0;
    uint32_t way : 24; // kept only for a policy that tracks every use
    uint32_t dirty_halves : 8;
};

inline bool is_older(const Line* a, const Line* b) {
    return a->last_used < b->last_used;
}

} // namespace coldcache
