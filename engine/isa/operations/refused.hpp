// What cannot run here. It faults only if it is reached.
#pragma once

#include "isa/arm_encoding.hpp"
#include "isa/registers.hpp"

namespace coldcache {

struct Refused {
    static constexpr auto kName = "refused";

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& /*cpu*/, Bus& bus) {
        bus.refuse(in.refusal);
    }

    static arm::Fields undefined(uint32_t /*word*/) { return {}; }

    static arm::Fields system_call(uint32_t /*word*/) {
        Instruction in;
        in.refusal = Cause::SystemCall;
        return in;
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 000. .... .... .... .... 1001 ....", undefined),
        arm::Encoding(".... 011. .... .... .... .... ...1 ....", undefined),
        arm::Encoding(".... 1111 .... .... .... .... .... ....", system_call),
    };
};

} // namespace coldcache
