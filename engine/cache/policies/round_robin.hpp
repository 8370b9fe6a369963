// Each set evicts its ways in turn, whatever their use.
#pragma once

#include "cache/policy.hpp"

namespace coldcache {

inline uint32_t evict_round_robin(const FullSet& set) {
    return set.fills % set.ways;
}

} // namespace coldcache
