// Which set a line belongs to.
#pragma once

#include <cstdint>

#include "cache/policy.hpp"
#include "support/bits.hpp"

namespace coldcache {

enum class Index : uint8_t {
    Modulo,
    Keyed,  // a keyed hash of the line's number, as in CEASER (Qureshi, MICRO 2018)
    Skewed, // another such hash for each way, as in ScatterCache (Werner et al., USENIX 2019)
};

inline uint32_t set_of(Index index, uint64_t number, uint32_t sets, uint64_t key = 0,
                       uint32_t way = 0) {
    return (index == Index::Modulo ? number & ~Line::kForeign : mix(mix(key, way), number)) % sets;
}

} // namespace coldcache
