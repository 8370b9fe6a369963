// Which set of a cache a line of memory belongs to.
#pragma once

#include <cstdint>
#include <functional>

namespace coldcache {

// A cache asks once for each line, so the answer must not change.
using IndexFunction = std::function<uint32_t(uint64_t line_number, uint32_t sets)>;

inline uint32_t modulo_index(uint64_t line_number, uint32_t sets) {
    return line_number % sets;
}

} // namespace coldcache
