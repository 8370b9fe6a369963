#include "timing/cost.hpp"

#include <algorithm>

#include "isa/execute.hpp"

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

Timing multiple_timing(bool is_load, uint32_t words, const CoreTiming& core) {
    const uint32_t extra = is_load ? core.ldm_extra_cycles : core.stm_extra_cycles;
    return {std::max(core.multiple_min_cycles, words + extra), core.word_load_delay};
}

Timing timing_of(const Instruction& in, const CoreTiming& core) {
    switch (in.kind) {
    case Kind::DataProcessing:
        return {in.rs == kNoRegister ? core.alu_cycles : core.register_shift_cycles};
    case Kind::Transfer:
        if (in.width == Width::Doubleword) {
            const uint32_t first_word = in.is_load ? core.load_cycles : core.store_cycles;
            return {first_word + 1, core.word_load_delay};
        }
        return {in.is_load ? core.load_cycles : core.store_cycles, load_delay(in.width, core)};
    case Kind::TransferMultiple:
        return multiple_timing(in.is_load, count_ones(in.registers), core);
    case Kind::Swap:
        return {core.load_cycles + core.store_cycles, load_delay(in.width, core)};
    case Kind::Preload:
        return {core.load_cycles};
    case Kind::Multiply:
    case Kind::MultiplyHalves:
        return {core.multiply_cycles + (in.accumulates ? core.accumulate_extra_cycles : 0) +
                    (in.rd_high == kNoRegister ? 0 : core.long_multiply_extra_cycles),
                core.multiply_delay};
    case Kind::AesSubstitute:
    case Kind::AesMix:
        return {core.aes_cycles, core.aes_delay};
    case Kind::Branch:
        return {1};
    default:
        return {core.alu_cycles};
    }
}

// The whole cost of an instruction that writes the pc.
uint32_t branching_cycles(const Instruction& in, const CoreTiming& core) {
    switch (in.kind) {
    case Kind::Branch:
        return core.taken_branch_cycles;
    case Kind::Transfer:
        return core.load_pc_cycles;
    case Kind::TransferMultiple:
        return count_ones(in.registers) + core.ldm_pc_extra_cycles;
    default:
        return core.indirect_branch_cycles;
    }
}

// A base that is written back is ready at once, as is all but the last register of an LDM.
void add_registers(const Instruction& in, Cost& cost) {
    const auto as_result = [](uint8_t reg) { return reg >= kPc ? kNoResult : reg; };
    const uint32_t data = (1U << in.rd) | (1U << in.rd_high) | in.registers;
    const bool is_transfer = in.kind == Kind::Transfer || in.kind == Kind::TransferMultiple;
    const bool is_store = is_transfer && !in.is_load;
    const bool reads_data = is_store || (in.accumulates && in.rd_high != kNoRegister);
    cost.sources = (1U << in.rm) | (1U << in.rn) | (1U << in.rs) | (reads_data ? data : 0);
    if (!is_store) {
        cost.result = as_result(in.registers == 0 ? in.rd : highest_one(in.registers));
        cost.second_result = as_result(in.rd_high);
    }
}

bool shifts_by_immediate(const Instruction& in) {
    return in.rm != kNoRegister && in.amount != 0;
}

} // namespace

Cost cost_of(const Instruction& in, const CoreTiming& timing) {
    const Timing own = timing_of(in, timing);
    Cost cost;
    cost.cycles = own.cycles;
    cost.delay = own.delay;
    cost.lead = shifts_by_immediate(in) ? timing.shifted_operand_delay : 0;
    add_registers(in, cost);
    cost.reach = cost.result == kNoResult ? 0 : cost.delay + timing.shifted_operand_delay;
    cost.writes_pc = writes_pc(in);
    if (cost.writes_pc) {
        const uint32_t whole = branching_cycles(in, timing);
        cost.cycles = std::min(own.cycles, whole);
        cost.branch_penalty = whole - cost.cycles;
    }
    return cost;
}

uint32_t multiplier_steps(const Instruction& in, const Registers& cpu, const CoreTiming& timing) {
    const int64_t value = widen(cpu.r[in.rs], in.is_signed);
    const int64_t magnitude = value < 0 ? ~value : value;
    const auto is_too_narrow = [magnitude](uint32_t width) {
        return magnitude >> (width - 1) != 0;
    };
    const std::vector<uint32_t>& widths = timing.multiply_step_bits;
    return std::count_if(widths.begin(), widths.end(), is_too_narrow);
}

} // namespace coldcache
