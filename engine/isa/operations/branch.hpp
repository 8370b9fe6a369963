// To pc + immediate, or to rm.
#pragma once

#include "isa/arm_encoding.hpp"

namespace coldcache {

struct Branch {
    static constexpr auto kName = "branch";

    template <typename Cpu, typename Bus>
    COLDCACHE_INLINE static void execute(const Instruction& in, Cpu& cpu, Bus& /*bus*/) {
        const auto target = in.rm == kNoRegister ? cpu.get(kPc) + in.immediate : cpu.get(in.rm);
        if (in.links) {
            cpu.set(kLr, cpu.get(kPc) - uint32_t{in.pc_offset} + uint32_t{in.length});
        }
        cpu.set(kPc, target);
    }

    static arm::Fields relative(uint32_t word) {
        Instruction in;
        in.timing = TimingClass::Branch;
        in.links = bit(word, 24);
        in.immediate = sign_extend(bits(word, 23, 0) << 2, 26);
        if (bits(word, 31, 28) == 0xF) { // BLX, to Thumb code
            in.links = true;
            in.immediate |= (bits(word, 24, 24) << 1) | 1U;
        }
        return in;
    }

    static arm::Fields exchange(uint32_t word) {
        Instruction in;
        in.rm = arm::register_at(word, 0);
        in.links = bit(word, 5);
        return in;
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 101. .... .... .... .... .... ....", relative),
        arm::Encoding("1111 101. .... .... .... .... .... ....", relative, Needs::Armv5te),
        arm::Encoding(".... 0001 0010 1111 1111 1111 0001 ....", exchange, Needs::Armv4t),
        arm::Encoding(".... 0001 0010 1111 1111 1111 0011 ....", exchange, Needs::Armv5te),
    };
};
Branch numbered(Number<4>);

} // namespace coldcache
