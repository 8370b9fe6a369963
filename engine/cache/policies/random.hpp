// Evicts any way. The draw depends on this set's fills alone, so one more miss in another set does
// not change it, and two runs with one seed meet the same chances.
#pragma once

#include "cache/policy.hpp"
#include "support/bits.hpp"

namespace coldcache {

inline uint32_t evict_at_random(const FullSet& set) {
    return mix(set.seed, set.fills) % set.ways;
}

} // namespace coldcache
