// rd = rn `opcode` operand.
#pragma once

#include "isa/arm_encoding.hpp"
#include "isa/shifter.hpp"

namespace coldcache {

struct DataProcessing {
    static constexpr auto kName = "data-processing";

    template <typename Cpu, typename Bus>
    COLDCACHE_INLINE static void execute(const Instruction& in, Cpu& cpu, Bus& /*bus*/) {
        using Value = typename Cpu::Value;
        const Value a = cpu.get(in.rn);
        const Value b = operand(in, cpu);
        switch (in.opcode) {
        case Opcode::And:
        case Opcode::Tst:
            return logical(in, cpu, a & b);
        case Opcode::Eor:
        case Opcode::Teq:
            return logical(in, cpu, a ^ b);
        case Opcode::Orr:
            return logical(in, cpu, a | b);
        case Opcode::Bic:
            return logical(in, cpu, a & ~b);
        case Opcode::Mov:
            return logical(in, cpu, b);
        case Opcode::Mvn:
            return logical(in, cpu, ~b);
        case Opcode::Add:
        case Opcode::Cmn:
            return arithmetic(in, cpu, add_with_carry<Value>(a, b, 0U));
        case Opcode::Sub:
        case Opcode::Cmp:
            return arithmetic(in, cpu, add_with_carry<Value>(a, ~b, 1U));
        case Opcode::Rsb:
            return arithmetic(in, cpu, add_with_carry<Value>(~a, b, 1U));
        case Opcode::Adc:
            return arithmetic(in, cpu, add_with_carry(a, b, cpu.get(kCarry)));
        case Opcode::Sbc:
            return arithmetic(in, cpu, add_with_carry(a, ~b, cpu.get(kCarry)));
        case Opcode::Rsc:
            return arithmetic(in, cpu, add_with_carry(~a, b, cpu.get(kCarry)));
        }
    }

    template <typename Cpu>
    COLDCACHE_INLINE static void logical(const Instruction& in, Cpu& cpu,
                                         const typename Cpu::Value& result) {
        if (in.sets_flags) {
            set_shifter_carry(in, cpu);
        }
        write(in, cpu, result);
    }

    template <typename Cpu>
    COLDCACHE_INLINE static void arithmetic(const Instruction& in, Cpu& cpu,
                                            const Sum<typename Cpu::Value>& sum) {
        if (in.sets_flags) {
            cpu.set(kCarry, sum.carry);
            cpu.set(kOverflow, sum.overflow);
        }
        write(in, cpu, sum.value);
    }

    template <typename Cpu>
    COLDCACHE_INLINE static void write(const Instruction& in, Cpu& cpu,
                                       const typename Cpu::Value& result) {
        if (in.sets_flags) {
            cpu.set(kNegative, sign_bit(result));
            cpu.set(kZero, is_zero(result));
        }
        if (!only_compares(in.opcode)) {
            cpu.set(in.rd, result);
        }
    }

    static constexpr bool only_compares(Opcode opcode) {
        return opcode >= Opcode::Tst && opcode <= Opcode::Cmn;
    }

    static arm::Fields decode(uint32_t word) {
        Instruction in;
        in.opcode = static_cast<Opcode>(bits(word, 24, 21));
        in.sets_flags = bit(word, 20);
        if (!only_compares(in.opcode)) {
            in.rd = arm::register_at(word, 12);
        }
        if (in.opcode != Opcode::Mov && in.opcode != Opcode::Mvn) {
            in.rn = arm::register_at(word, 16);
        }
        if (bit(word, 25)) {
            arm::decode_rotated_immediate(word, in);
        } else {
            arm::decode_shifted_register(word, in);
        }
        const bool returns_from_exception = in.rd == kPc && in.sets_flags;
        if (returns_from_exception || (only_compares(in.opcode) && !in.sets_flags)) {
            return {};
        }
        if (in.rs == kNoRegister) {
            return in;
        }
        in.timing = TimingClass::ShiftByRegister;
        return arm::without_pc(in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 00.. .... .... .... .... .... ....", decode),
    };
};
DataProcessing numbered(Number<1>);

} // namespace coldcache
