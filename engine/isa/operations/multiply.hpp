// rd, or rd_high:rd, = rm * rs + the accumulator, which is rn or rd_high:rd. ARMv5TE's forms take
// signed parts of rm and rs.
#pragma once

#include "isa/arm_encoding.hpp"

namespace coldcache {

struct Multiply {
    static constexpr auto kName = "multiply";

    // ARMv4 leaves C and V meaningless. They stay unchanged, as in ARMv5.
    template <typename Cpu, typename Bus>
    COLDCACHE_INLINE static void execute(const Instruction& in, Cpu& cpu, Bus& /*bus*/) {
        using Value = typename Cpu::Value;
        const Value a = part(cpu.get(in.rm), in.rm_part);
        const Value b = part(cpu.get(in.rs), in.rs_part);
        const bool is_long = in.rd_high != kNoRegister;
        const bool takes_half = in.rs_part != Part::Whole;
        Value low = a * b;
        Value high = multiply_high(a, b, in.is_signed);
        if (takes_half && in.rm_part == Part::Whole) { // the top 32 of 48 bits
            low = shift_left(high, 16U) | shift_right(low, 16U);
        }
        if (in.accumulates) {
            const auto sum = add_with_carry<Value>(low, cpu.get(is_long ? in.rd : in.rn), 0U);
            low = sum.value;
            high = high + cpu.get(in.rd_high) + sum.carry;
            if (takes_half && !is_long) {
                cpu.set(kSaturated, cpu.get(kSaturated) | sum.overflow);
            }
        }
        cpu.set(in.rd, low);
        if (is_long) {
            cpu.set(in.rd_high, high);
        }
        if (in.sets_flags) {
            cpu.set(kNegative, sign_bit(is_long ? high : low));
            cpu.set(kZero, is_zero(is_long ? high | low : low));
        }
    }

    template <typename Value>
    static Value part(const Value& value, Part part) {
        if (part == Part::Whole) {
            return value;
        }
        return part == Part::Top ? shift_right_signed(value, 16U) : sign_extend(value, 16);
    }

    static Instruction product(uint32_t word, TimingClass timing, bool is_long, bool accumulates) {
        Instruction in;
        in.timing = timing;
        in.rm = arm::register_at(word, 0);
        in.rs = arm::register_at(word, 8);
        in.accumulates = accumulates;
        in.is_signed = true;
        if (is_long) {
            in.rd = arm::register_at(word, 12);
            in.rd_high = arm::register_at(word, 16);
        } else {
            in.rd = arm::register_at(word, 16);
            in.rn = accumulates ? arm::register_at(word, 12) : kNoRegister;
        }
        return in;
    }

    static arm::Fields words(uint32_t word) {
        const bool is_long = bit(word, 23);
        Instruction in = product(word, TimingClass::Multiply, is_long, bit(word, 21));
        in.is_signed = !is_long || bit(word, 22);
        in.sets_flags = bit(word, 20);
        return arm::without_pc(in);
    }

    static arm::Fields halves(uint32_t word) {
        enum Form : uint8_t { Smla, SmlawOrSmulw, Smlal, Smul };
        const uint32_t form = bits(word, 22, 21);
        const bool accumulates = form == SmlawOrSmulw ? !bit(word, 5) : form != Smul;
        Instruction in = product(word, TimingClass::MultiplyHalves, form == Smlal, accumulates);
        in.rm_part = form == SmlawOrSmulw ? Part::Whole : static_cast<Part>(bits(word, 5, 5));
        in.rs_part = static_cast<Part>(bits(word, 6, 6));
        return arm::without_pc(in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 0000 00.. .... .... .... 1001 ....", words),
        arm::Encoding(".... 0000 1... .... .... .... 1001 ....", words),
        arm::Encoding(".... 0001 0..0 .... .... .... 1..0 ....", halves, Needs::Armv5te),
    };
};
Multiply numbered(Number<5>);

} // namespace coldcache
