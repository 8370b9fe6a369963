// The two custom instructions of EnSilica's white paper, as CDP on coprocessor 7 with core
// registers in the CRd, CRn and CRm fields:
//   opc1 = 0   rd = SubWord(rn), rotated right by opc2 bytes
//   opc1 = 1   rd = rn ^ xtime(rn ^ rm), on four bytes
#pragma once

#include <array>

#include "isa/registers.hpp"

namespace coldcache {

constexpr uint32_t xtime_bytes(uint32_t word) {
    return ((word & 0x7F7F7F7FU) << 1) ^ (((word >> 7) & 0x01010101U) * 0x1B);
}

// FIPS 197, section 5.1.1. The powers of 3 are all the non-zero bytes, so they give the inverses.
constexpr std::array<uint8_t, 256> kAesSbox = [] {
    std::array<uint8_t, 256> powers{1};
    for (size_t exponent = 1; exponent < powers.size(); ++exponent) {
        powers[exponent] = powers[exponent - 1] ^ xtime_bytes(powers[exponent - 1]);
    }
    std::array<uint8_t, 256> sbox{0x63};
    for (size_t exponent = 0; exponent < 255; ++exponent) {
        const uint32_t inverse = powers[255 - exponent];
        const uint32_t spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        sbox[powers[exponent]] = spread ^ (spread >> 8) ^ 0x63;
    }
    return sbox;
}();

inline void aes_substitute(const Instruction& in, Registers& cpu) {
    uint32_t word = 0;
    for (unsigned low = 0; low < 32; low += 8) {
        word |= uint32_t{kAesSbox[bits(cpu.r[in.rn], low + 7, low)]} << low;
    }
    cpu.r[in.rd] = rotate_right(word, in.amount);
}

inline void aes_mix(const Instruction& in, Registers& cpu) {
    cpu.r[in.rd] = cpu.r[in.rn] ^ xtime_bytes(cpu.r[in.rn] ^ cpu.r[in.rm]);
}

} // namespace coldcache
