// rd = rm +/- rn, or twice rn, each step held within the signed range.
#pragma once

#include "isa/arm_encoding.hpp"

namespace coldcache {

struct Saturate {
    static constexpr auto kName = "saturate";

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& cpu, Bus& /*bus*/) {
        using Value = typename Cpu::Value;
        const auto add = [&cpu](const Value& a, const Value& b, const Value& carry) {
            const Sum<Value> sum = add_with_carry(a, b, carry);
            cpu.set(kSaturated, cpu.get(kSaturated) | sum.overflow);
            return select(sum.overflow, shift_right_signed(sum.value, 31U) ^ 1U << 31, sum.value);
        };
        const Value term = in.doubles ? add(cpu.get(in.rn), cpu.get(in.rn), 0U) : cpu.get(in.rn);
        const Value first = cpu.get(in.rm);
        cpu.set(in.rd, in.subtracts ? add(first, ~term, 1U) : add(first, term, 0U));
    }

    static arm::Fields decode(uint32_t word) {
        Instruction in = arm::three_registers(word, TimingClass::Alu);
        in.subtracts = bit(word, 21);
        in.doubles = bit(word, 22);
        return arm::without_pc(in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 0001 0..0 .... .... 0000 0101 ....", decode, Needs::Armv5te),
    };
};
Saturate numbered(Number<8>);

} // namespace coldcache
