// rd = the status register, or else its flags = operand. User mode can write no other field.
#pragma once

#include "isa/arm_encoding.hpp"
#include "isa/shifter.hpp"

namespace coldcache {

struct MoveStatus {
    static constexpr auto kName = "move-status";

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& cpu, Bus& /*bus*/) {
        constexpr uint32_t kUserMode = 0x10;
        auto status = in.rd == kNoRegister ? operand(in, cpu) : kUserMode;
        for (uint8_t flag = kNegative; flag <= kSaturated; ++flag) {
            const uint32_t position = 31 - (flag - kNegative);
            if (in.rd != kNoRegister) {
                status = status | shift_left(cpu.get(flag), position);
            } else if (in.sets_flags) {
                cpu.set(flag, shift_right(status, position) & 1U);
            }
        }
        if (in.rd != kNoRegister) {
            cpu.set(in.rd, status);
        }
    }

    static arm::Fields read(uint32_t word) {
        Instruction in;
        in.rd = arm::register_at(word, 12);
        return arm::without_pc(in);
    }

    static arm::Fields write(uint32_t word) {
        Instruction in;
        in.sets_flags = bit(word, 19);
        if (bit(word, 25)) {
            arm::decode_rotated_immediate(word, in);
        } else {
            in.rm = arm::register_at(word, 0);
        }
        return arm::without_pc(in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 0001 0000 1111 .... 0000 0000 0000", read),
        arm::Encoding(".... 0001 0010 .... 1111 0000 0000 ....", write),
        arm::Encoding(".... 0011 0010 .... 1111 .... .... ....", write),
    };
};
MoveStatus numbered(Number<10>);

} // namespace coldcache
