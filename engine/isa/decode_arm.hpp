// The ARM-state encodings of ARMv4 to ARMv5TE, in user mode.
#pragma once

#include "isa/instruction.hpp"

namespace coldcache {

enum class Isa : uint8_t { Armv4, Armv4t, Armv5te };

struct Features {
    Isa isa = Isa::Armv4;
    bool aes_instructions = false;
};

// Never fails: what cannot run has the operation `Refused`.
Instruction decode_arm(uint32_t word, const Features& features);

} // namespace coldcache
