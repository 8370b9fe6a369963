// What an instruction costs on cache hits, from the machine file's [core] table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/instruction.hpp"
#include "isa/word.hpp"

namespace coldcache {

// docs/machines.md describes these fields.
struct CoreTiming {
    uint32_t alu_cycles, register_shift_cycles, shifted_operand_delay;
    uint32_t load_cycles, word_load_delay, byte_load_delay;
    uint32_t halfword_load_delay, signed_load_delay, store_cycles;
    uint32_t ldm_extra_cycles, stm_extra_cycles, multiple_min_cycles;
    uint32_t taken_branch_cycles, indirect_branch_cycles, skipped_cycles;
    uint32_t load_pc_cycles, ldm_pc_extra_cycles;
    uint32_t branch_target_entries, predicted_branch_cycles;
    uint32_t multiply_cycles, accumulate_extra_cycles, long_multiply_extra_cycles;
    uint32_t multiply_delay, aes_cycles, aes_delay;
    std::vector<uint32_t> multiply_step_bits;
    bool multiply_overlaps;
    uint32_t rrx_cycles, ldm_pc_min_cycles, skipped_load_pc_cycles;
    std::optional<uint32_t> skipped_ldm_pc_extra_cycles;
};

// The scoreboard has a slot for each register, one for kNoRegister, which is always ready, and
// one that takes results that go nowhere.
constexpr uint8_t kNoResult = kNoRegister + 1;
using Scoreboard = std::array<uint64_t, kNoResult + 1>; // when each value is ready

struct Cost {
    uint16_t sources = 0;      // a bit for each register
    uint8_t shifter_delay = 0; // rm is needed this much earlier than the others
    uint8_t result = kNoResult;
    uint8_t second_result = kNoResult;
    uint8_t delay = 0;          // of the results
    uint16_t hazard_cycles = 0; // how long after its end they can stall any instruction
    uint16_t cycles = 0;
    uint16_t branch_penalty = 0;
    uint16_t skipped_cycles = 0;
    uint16_t loaded = 0; // a bit for each register that is read from memory
    // The multiplier goes on after a multiply's `cycles`: for these and its steps, if it
    // `overlaps`.
    uint16_t overlapped_cycles = 0;
    bool overlaps = false;
};

constexpr bool uses_multiplier(const Instruction& in) {
    return in.timing == TimingClass::Multiply || in.timing == TimingClass::MultiplyHalves;
}

Cost cost_of(const Instruction& in, const CoreTiming& timing);

// No `hazard_cycles` are more.
uint32_t longest_hazard(const CoreTiming& timing);

// The extra cycles of a multiply whose rs is too wide for the multiplier to end early.
template <typename Value>
Value multiplier_steps(const Value& rs, bool is_signed, const CoreTiming& timing) {
    const Value magnitude = is_signed ? rs ^ shift_right_signed(rs, 31U) : rs;
    Value steps = static_cast<uint32_t>(timing.multiply_step_bits.size());
    for (const uint32_t width : timing.multiply_step_bits) {
        steps = steps - is_zero(shift_right(magnitude, width - 1));
    }
    return steps;
}

} // namespace coldcache
