#include "timing/cost.hpp"

#include <algorithm>

#include "support/bits.hpp"

namespace coldcache {
namespace {

struct Timing {
    uint32_t cycles;
    uint32_t delay = 0;
};

uint32_t load_delay(Width width, const CoreTiming& core) {
    switch (width) {
    case Width::Byte:
        return core.byte_load_delay;
    case Width::Halfword:
        return core.halfword_load_delay;
    case Width::SignedByte:
    case Width::SignedHalfword:
        return core.signed_load_delay;
    default:
        return core.word_load_delay;
    }
}

Timing timing_of(const Instruction& in, const CoreTiming& core) {
    const uint32_t is_double = in.rd_high == kNoRegister ? 0 : 1;
    const uint32_t words = count_ones(in.registers);
    switch (in.timing) {
    case TimingClass::Alu:
        return {core.alu_cycles};
    case TimingClass::ShiftByRegister:
        return {core.register_shift_cycles};
    case TimingClass::Load:
        return {core.load_cycles + is_double, load_delay(in.width, core)};
    case TimingClass::Store:
        return {core.store_cycles + is_double};
    case TimingClass::LoadMultiple:
        return {std::max(core.multiple_min_cycles, words + core.ldm_extra_cycles),
                core.word_load_delay};
    case TimingClass::StoreMultiple:
        return {std::max(core.multiple_min_cycles, words + core.stm_extra_cycles)};
    case TimingClass::Swap:
        return {core.load_cycles + core.store_cycles, load_delay(in.width, core)};
    case TimingClass::Preload:
        return {core.load_cycles};
    case TimingClass::Multiply:
    case TimingClass::MultiplyHalves:
        return {core.multiply_cycles + (in.accumulates ? core.accumulate_extra_cycles : 0) +
                    is_double * core.long_multiply_extra_cycles,
                core.multiply_delay};
    case TimingClass::Aes:
        return {core.aes_cycles, core.aes_delay};
    case TimingClass::Branch:
        break;
    }
    return {1};
}

// The whole cost of an instruction that writes the pc.
uint32_t branching_cycles(const Instruction& in, const CoreTiming& core) {
    switch (in.timing) {
    case TimingClass::Branch:
        return core.taken_branch_cycles;
    case TimingClass::Load:
        return core.load_pc_cycles;
    case TimingClass::LoadMultiple:
        return count_ones(in.registers) + core.ldm_pc_extra_cycles;
    default:
        return core.indirect_branch_cycles;
    }
}

uint8_t as_result(uint8_t number) {
    return number >= kPc ? kNoResult : number;
}

} // namespace

Cost cost_of(const Instruction& in, const CoreTiming& timing) {
    const Timing own = timing_of(in, timing);
    Cost cost;
    cost.cycles = own.cycles;
    cost.delay = own.delay;
    cost.sources = bits(in.reads, kPc, 0);
    cost.shifter_delay = in.rm != kNoRegister && in.amount != 0 ? timing.shifted_operand_delay : 0;
    // A base that is written back is ready at once, as is all but the last register of an LDM.
    if (in.timing != TimingClass::Store && in.timing != TimingClass::StoreMultiple) {
        cost.result = as_result(in.registers == 0 ? in.rd : highest_one(in.registers));
        cost.second_result = as_result(in.rd_high);
    }
    cost.hazard_cycles = cost.result == kNoResult ? 0 : cost.delay + timing.shifted_operand_delay;
    if (bit(in.writes, kPc)) {
        const uint32_t whole = branching_cycles(in, timing);
        cost.cycles = std::min(own.cycles, whole);
        cost.branch_penalty = whole - cost.cycles;
    }
    return cost;
}

uint32_t longest_hazard(const CoreTiming& timing) {
    return timing.shifted_operand_delay +
           std::max({timing.word_load_delay, timing.byte_load_delay, timing.halfword_load_delay,
                     timing.signed_load_delay, timing.multiply_delay, timing.aes_delay});
}

} // namespace coldcache
