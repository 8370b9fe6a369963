// The replacement policies, by their names in machine files.
#pragma once

#include <map>
#include <string>

#include "cache/policies/lru.hpp"
#include "cache/policies/random.hpp"
#include "cache/policies/round_robin.hpp"

namespace coldcache {

inline std::map<std::string, Policy> policies() {
    return {
        {"lru", {evict_least_recently_used, true}},
        {"random", {evict_at_random, false}},
        {"round-robin", {evict_round_robin, false}},
    };
}

} // namespace coldcache
