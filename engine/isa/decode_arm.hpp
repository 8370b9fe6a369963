// The ARM-state encodings of ARMv4 to ARMv5TE, in user mode.
#pragma once

#include "isa/instruction.hpp"

namespace coldcache {

struct Features {
    [[nodiscard]] bool offers(Needs needs) const {
        return needs <= isa || (needs == Needs::AesInstructions && aes_instructions);
    }

    Needs isa = Needs::Armv4;
    bool aes_instructions = false;
    uint8_t stored_pc_offset = 8;
    uint8_t doubleword_alignment = 4;
};

// Never fails: what cannot run has the operation `Refused`.
Instruction decode_arm(uint32_t word, const Features& features);

} // namespace coldcache
