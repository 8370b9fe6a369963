// The barrel shifter.
#pragma once

#include <algorithm>

#include "isa/registers.hpp"

namespace coldcache {

struct Operand {
    uint32_t value;
    bool carry;
};

inline Operand shift(uint32_t value, Shift kind, uint32_t amount, bool carry) {
    if (amount == 0) {
        return {value, carry};
    }
    switch (kind) {
    case Shift::Lsl:
        return {amount < 32 ? value << amount : 0, amount <= 32 && bit(value, 32 - amount)};
    case Shift::Lsr:
        return {amount < 32 ? value >> amount : 0, amount <= 32 && bit(value, amount - 1)};
    case Shift::Asr:
        return {static_cast<uint32_t>(static_cast<int32_t>(value) >> std::min(amount, 31U)),
                bit(value, std::min(amount, 32U) - 1)};
    case Shift::Ror:
        return {rotate_right(value, amount), bit(value, (amount - 1) % 32)};
    case Shift::Rrx:
        break;
    }
    return {(value >> 1) | (carry ? 1U << 31 : 0U), bit(value, 0)};
}

inline Operand operand(const Instruction& in, const Registers& cpu) {
    if (in.rm == kNoRegister) {
        return {in.immediate, in.amount == 0 ? cpu.carry() : bit(in.immediate, 31)};
    }
    const uint32_t amount = in.rs == kNoRegister ? in.amount : bits(cpu.r[in.rs], 7, 0);
    return shift(cpu.r[in.rm], in.shift, amount, cpu.carry());
}

} // namespace coldcache
