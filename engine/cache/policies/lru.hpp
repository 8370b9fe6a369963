// Evicts the least recently used way.
#pragma once

#include <algorithm>

#include "cache/policy.hpp"

namespace coldcache {

inline uint32_t evict_least_recently_used(const FullSet& set) {
    return std::min_element(set.lines, set.lines + set.ways, is_older) - set.lines;
}

} // namespace coldcache
