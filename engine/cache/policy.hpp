// What a replacement policy sees, and what it must answer.
#pragma once

#include <cstdint>

#include "cache/line.hpp"

namespace coldcache {

// The unlocked ways of a set that has no empty one left. They were first filled in order.
struct FullSet {
    const Line* const* lines;
    uint32_t ways;
    uint64_t fills; // since the last flush
    uint64_t seed;  // differs between trials, caches, sets and flushes
};

struct Policy {
    uint32_t (*evict)(const FullSet&) = nullptr; // returns a way
    bool reads_last_used = false;                // keeping that up to date slows every hit
};

} // namespace coldcache
