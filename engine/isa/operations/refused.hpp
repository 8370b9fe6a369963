// What cannot run here. It faults only if it is reached.
#pragma once

#include "isa/arm_encoding.hpp"

namespace coldcache {

struct Refused {
    static constexpr auto kName = "refused";

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& /*cpu*/, Bus& bus) {
        constexpr std::array kCauses = {"undefined", "armv4t", "armv5te", "aes"};
        bus.refuse(kCauses.at(static_cast<size_t>(in.lacks)));
    }

    static arm::Fields undefined(uint32_t /*word*/) { return {}; }

    static constexpr std::array kArm = {
        arm::Encoding(".... 000. .... .... .... .... 1001 ....", undefined),
        arm::Encoding(".... 011. .... .... .... .... ...1 ....", undefined),
    };
};
Refused numbered(Number<0>);

} // namespace coldcache
