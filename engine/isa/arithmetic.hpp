// What the instructions that stay within the registers mean.
#pragma once

#include <algorithm>
#include <limits>

#include "isa/shifter.hpp"

namespace coldcache {

struct AluResult {
    uint32_t value;
    bool carry;
    bool overflow;
};

inline AluResult add_with_carry(uint32_t a, uint32_t b, bool carry) {
    const uint64_t wide = uint64_t{a} + b + (carry ? 1 : 0);
    const auto sum = static_cast<uint32_t>(wide);
    return {sum, wide != sum, bit((a ^ sum) & (b ^ sum), 31)};
}

inline AluResult alu(Opcode opcode, uint32_t a, Operand shifted, const Registers& cpu) {
    const uint32_t b = shifted.value;
    const auto logical = [&](uint32_t value) {
        return AluResult{value, shifted.carry, cpu.overflow()};
    };
    switch (opcode) {
    case Opcode::And:
    case Opcode::Tst:
        return logical(a & b);
    case Opcode::Eor:
    case Opcode::Teq:
        return logical(a ^ b);
    case Opcode::Sub:
    case Opcode::Cmp:
        return add_with_carry(a, ~b, true);
    case Opcode::Rsb:
        return add_with_carry(b, ~a, true);
    case Opcode::Add:
    case Opcode::Cmn:
        return add_with_carry(a, b, false);
    case Opcode::Adc:
        return add_with_carry(a, b, cpu.carry());
    case Opcode::Sbc:
        return add_with_carry(a, ~b, cpu.carry());
    case Opcode::Rsc:
        return add_with_carry(b, ~a, cpu.carry());
    case Opcode::Orr:
        return logical(a | b);
    case Opcode::Mov:
        return logical(b);
    case Opcode::Bic:
        return logical(a & ~b);
    case Opcode::Mvn:
        break;
    }
    return logical(~b);
}

inline void data_processing(const Instruction& in, Registers& cpu) {
    const AluResult result = alu(in.opcode, cpu.r[in.rn], operand(in, cpu), cpu);
    if (in.sets_flags) {
        cpu.set_flags(bit(result.value, 31), result.value == 0, result.carry, result.overflow);
    }
    if (in.rd != kNoRegister) {
        cpu.r[in.rd] = result.value;
    }
}

inline int64_t widen(uint32_t value, bool is_signed = true) {
    return is_signed ? int64_t{static_cast<int32_t>(value)} : int64_t{value};
}

// Adds the accumulator to a product, and writes the sum to rd or to rd_high:rd.
inline uint64_t accumulate(const Instruction& in, Registers& cpu, uint64_t product) {
    if (in.rd_high == kNoRegister) {
        return cpu.r[in.rd] = product + cpu.r[in.rn];
    }
    if (in.accumulates) {
        product += (uint64_t{cpu.r[in.rd_high]} << 32) | cpu.r[in.rd];
    }
    cpu.r[in.rd] = product;
    cpu.r[in.rd_high] = product >> 32;
    return product;
}

// ARMv4 leaves C and V meaningless after a multiply. They stay unchanged, as in ARMv5.
inline void multiply(const Instruction& in, Registers& cpu) {
    const uint64_t a = widen(cpu.r[in.rm], in.is_signed);
    const uint64_t b = widen(cpu.r[in.rs], in.is_signed);
    const uint64_t result = accumulate(in, cpu, a * b);
    if (in.sets_flags) {
        const uint32_t top = cpu.r[in.rd_high == kNoRegister ? in.rd : in.rd_high];
        cpu.set_flags(bit(top, 31), result == 0, cpu.carry(), cpu.overflow());
    }
}

inline int64_t signed_part(uint32_t value, Part part) {
    if (part == Part::Whole) {
        return widen(value);
    }
    return sign_extend(part == Part::Top ? value >> 16 : value, 16);
}

inline void multiply_halves(const Instruction& in, Registers& cpu) {
    int64_t product = signed_part(cpu.r[in.rm], in.rm_part) * signed_part(cpu.r[in.rs], in.rs_part);
    if (in.rm_part == Part::Whole) {
        product >>= 16;
    }
    const int64_t sum = product + widen(cpu.r[in.rn]);
    cpu.has_saturated = cpu.has_saturated || sum != widen(sum);
    accumulate(in, cpu, product);
}

inline void saturate(const Instruction& in, Registers& cpu) {
    const auto clamp = [&cpu](int64_t value) {
        using Limits = std::numeric_limits<int32_t>;
        const int64_t clamped = std::clamp<int64_t>(value, Limits::min(), Limits::max());
        cpu.has_saturated = cpu.has_saturated || clamped != value;
        return clamped;
    };
    const int64_t term = clamp(widen(cpu.r[in.rn]) * (in.doubles ? 2 : 1));
    cpu.r[in.rd] = clamp(widen(cpu.r[in.rm]) + (in.subtracts ? -term : term));
}

inline void count_leading_zeros(const Instruction& in, Registers& cpu) {
    cpu.r[in.rd] = cpu.r[in.rm] == 0 ? 32 : 31 - highest_one(cpu.r[in.rm]);
}

inline void read_status(const Instruction& in, Registers& cpu) {
    constexpr uint32_t kUserMode = 0x10;
    cpu.r[in.rd] = (cpu.nzcv << 28) | (cpu.has_saturated ? 1U << 27 : 0U) | kUserMode;
}

inline void write_status(const Instruction& in, Registers& cpu) {
    if (in.sets_flags) {
        const uint32_t status = operand(in, cpu).value;
        cpu.nzcv = bits(status, 31, 28);
        cpu.has_saturated = bit(status, 27);
    }
}

} // namespace coldcache
