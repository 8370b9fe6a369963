// How an operation states its ARM-state encodings, and the fields that several of them share.
// Encodings that the architecture calls unpredictable are refused where cores really differ.
#pragma once

#include <optional>
#include <string_view>

#include "isa/registers.hpp"
#include "support/type_list.hpp"

namespace coldcache::arm {

using Fields = std::optional<Instruction>; // none if the word is undefined after all

// Where two match a word, the one that fixes more bits has it.
struct Encoding {
    // `pattern` runs from bit 31 to bit 0, and a dot matches either value. Dots in the first four
    // bits stand for a condition.
    constexpr Encoding(std::string_view pattern, Fields (*decode)(uint32_t),
                       Needs needs = Needs::Armv4)
        : decode(decode), needs(needs) {
        for (const char symbol : pattern) {
            if (symbol != ' ') {
                mask = (mask << 1) | (symbol == '.' ? 0U : 1U);
                value = (value << 1) | (symbol == '1' ? 1U : 0U);
            }
        }
    }

    uint32_t mask = 0;
    uint32_t value = 0;
    Fields (*decode)(uint32_t);
    Needs needs;
};

inline uint8_t register_at(uint32_t word, unsigned low) {
    return bits(word, low + 3, low);
}

inline Fields without_pc(const Instruction& in) {
    const bool names_pc =
        in.rd == kPc || in.rd_high == kPc || in.rn == kPc || in.rm == kPc || in.rs == kPc;
    return names_pc ? Fields() : in;
}

inline Instruction three_registers(uint32_t word, TimingClass timing) {
    Instruction in;
    in.timing = timing;
    in.rn = register_at(word, 16);
    in.rd = register_at(word, 12);
    in.rm = register_at(word, 0);
    return in;
}

inline void decode_rotated_immediate(uint32_t word, Instruction& in) {
    in.amount = 2 * bits(word, 11, 8);
    in.immediate = rotate_right(bits(word, 7, 0), in.amount);
}

inline void decode_shifted_register(uint32_t word, Instruction& in) {
    in.rm = register_at(word, 0);
    in.shift = static_cast<Shift>(bits(word, 6, 5));
    if (bit(word, 4)) {
        in.rs = register_at(word, 8);
        return;
    }
    in.amount = bits(word, 11, 7);
    if (in.amount == 0 && in.shift == Shift::Ror) {
        in.shift = Shift::Rrx;
        in.amount = 1;
    } else if (in.amount == 0 && in.shift != Shift::Lsl) {
        in.amount = 32;
    }
}

} // namespace coldcache::arm
