// `registers`, which are `immediate` bytes, to or from memory just above or below [rn].
#pragma once

#include "isa/addressing.hpp"

namespace coldcache {

struct TransferMultiple {
    static constexpr auto kName = "transfer-multiple";

    template <typename Cpu, typename Bus>
    COLDCACHE_INLINE static void execute(const Instruction& in, Cpu& cpu, Bus& bus) {
        const auto moved = indexed_address(in, cpu);
        const auto lowest = in.subtracts ? moved : cpu.get(in.rn);
        const auto first = lowest + (in.is_pre_indexed == in.subtracts ? 0U : 4U);
        transfer_words(in, cpu, bus, in.registers, first, Unaligned::RoundsDown);
        write_back(in, cpu, in.registers, moved);
    }

    static arm::Fields decode(uint32_t word) {
        Instruction in = arm::addressing(word);
        in.timing = in.is_load ? TimingClass::LoadMultiple : TimingClass::StoreMultiple;
        in.registers = bits(word, 15, 0);
        in.immediate = 4 * count_ones(in.registers);
        return in.registers == 0 ? arm::Fields() : arm::without_pc(in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 100. .0.. .... .... .... .... ....", decode),
    };
};
TransferMultiple numbered(Number<3>);

} // namespace coldcache
