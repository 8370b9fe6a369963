// A jump to the kernel, which is no guest code: the run pauses there, and the runner serves it.
#pragma once

#include "isa/arm_encoding.hpp"

namespace coldcache {

struct SystemCall {
    static constexpr auto kName = "system-call";
    static constexpr uint32_t kKernelEntry = 0xFFFFDEA4; // nothing is mapped there

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& /*in*/, Cpu& cpu, Bus& /*bus*/) {
        cpu.set(kPc, kKernelEntry);
    }

    static arm::Fields decode(uint32_t /*word*/) { return Instruction(); }

    static constexpr std::array kArm = {
        arm::Encoding(".... 1111 .... .... .... .... .... ....", decode),
    };
};
SystemCall numbered(Number<12>);

} // namespace coldcache
