// The ARM-state encodings of ARMv4 to ARMv5TE, in user mode.
#pragma once

#include "isa/instruction.hpp"

namespace coldcache {

// Never fails: what cannot run is Kind::Refused, and faults only if it is reached.
Instruction decode_arm(uint32_t word, const Features& features);

} // namespace coldcache
