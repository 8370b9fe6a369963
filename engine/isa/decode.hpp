// From ARM and Thumb code to the one decoded form.
#pragma once

#include <vector>

#include "isa/encoding.hpp"

namespace coldcache {

// An instruction's bits, and the state that they are read in.
struct Encoded {
    static constexpr bool starts_two_halfwords(uint32_t halfword) { return halfword >= 0xE800; }

    bool operator!=(const Encoded& other) const {
        return word != other.word || it != other.it || is_thumb != other.is_thumb;
    }

    uint32_t word = 0; // of two halfwords, the first is the upper
    uint8_t it = 0;    // ITSTATE, which is 0 outside an IT block
    bool is_thumb = false;
};

// `read(address, bytes)` gives aligned code.
template <typename Read>
COLDCACHE_INLINE Encoded encoded_at(uint32_t pc, uint8_t it, const Read& read) {
    if (!bit(pc, 0)) {
        return {read(pc, 4)};
    }
    const uint32_t first = read(pc - 1, 2);
    return {Encoded::starts_two_halfwords(first) ? first << 16 | read(pc + 1, 2) : first, it, true};
}

// Never fails: what cannot run has the operation `Refused`.
Instruction decode(Encoded encoded, const Features& features);

std::vector<Encoding> all_encodings();

} // namespace coldcache
