// rd = the number of zeros above rm's highest one.
#pragma once

#include "isa/arm_encoding.hpp"

namespace coldcache {

struct CountLeadingZeros {
    static constexpr auto kName = "count-leading-zeros";

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& cpu, Bus& /*bus*/) {
        cpu.set(in.rd, leading_zeros(cpu.get(in.rm)));
    }

    static arm::Fields decode(uint32_t word) {
        Instruction in = arm::three_registers(word, TimingClass::Alu);
        in.rn = kNoRegister;
        return arm::without_pc(in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 0001 0110 1111 .... 1111 0001 ....", decode, Needs::Armv5te),
    };
};
CountLeadingZeros numbered(Number<9>);

} // namespace coldcache
