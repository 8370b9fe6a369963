#include "fast/block.hpp"

namespace coldcache {
namespace {

constexpr size_t kMostInstructions = 256;
constexpr size_t kFewestOpsToTranslate = 8;

std::vector<Decoded> read_straight_line(uint32_t pc, Hardware& hardware) {
    std::vector<Decoded> instructions;
    do {
        instructions.emplace_back(read_value(hardware.memory.code(pc), 4), hardware.config);
        pc += instructions.back().instruction.length;
    } while (!bit(instructions.back().instruction.writes, kPc) &&
             instructions.size() < kMostInstructions && pc != hardware.until &&
             hardware.memory.is_fixed_code(pc));
    return instructions;
}

// When each instruction starts, and then when the last one ends, at the earliest.
std::vector<uint32_t> earliest_times(const std::vector<Decoded>& instructions) {
    std::vector<uint32_t> times = {0};
    for (const Decoded& decoded : instructions) {
        const bool may_be_skipped = decoded.instruction.condition != Condition::Always;
        times.push_back(times.back() + (may_be_skipped ? 1 : decoded.cost.cycles));
    }
    return times;
}

uint32_t results(const Cost& cost) {
    return bits((1U << cost.result) | (1U << cost.second_result), kPc, 0);
}

// Whether `later`, starting `gap` cycles after `earlier` ends, finds one of its results pending.
bool interferes(const Decoded& earlier, const Decoded& later, uint32_t gap) {
    const uint32_t pending = results(earlier.cost);
    const uint32_t touched = later.cost.sources | results(later.cost);
    return ((pending & touched) != 0 && gap < earlier.cost.delay) ||
           (bit(pending, later.instruction.rm) &&
            gap < earlier.cost.delay + later.cost.shifter_delay);
}

// Stalls only widen gaps. So what cannot interfere at the earliest times never does.
std::vector<bool> needs_scoreboard(const std::vector<Decoded>& instructions,
                                   const std::vector<uint32_t>& times) {
    const size_t count = instructions.size();
    std::vector<bool> needs(count);
    needs.back() = true; // the pipeline's handler is the way out of a block
    for (size_t earlier = 0; earlier < count; ++earlier) {
        const uint32_t end = times[earlier + 1];
        const uint32_t settled = end + instructions[earlier].cost.hazard_cycles;
        needs[earlier] = needs[earlier] || settled > times.back();
        for (size_t later = earlier + 1; later < count && times[later] < settled; ++later) {
            if (interferes(instructions[earlier], instructions[later], times[later] - end)) {
                needs[earlier] = needs[later] = true;
            }
        }
    }
    return needs;
}

bool has_fixed_time(const Instruction& in) {
    return in.condition == Condition::Always && in.timing != TimingClass::Multiply;
}

} // namespace

Block::Block(uint32_t pc, FastHardware& hardware) : pc_(pc) {
    if (!hardware.memory.is_fixed_code(pc)) {
        return;
    }
    instructions_ = read_straight_line(pc, hardware);
    const std::vector<uint32_t> times = earliest_times(instructions_);
    const std::vector<bool> is_timed = needs_scoreboard(instructions_, times);
    least_cycles_ = times.back();

    uint16_t index = 0;
    for (const Decoded& decoded : instructions_) {
        const uint8_t id = hardware.hierarchy.code.at(pc);
        const uint32_t fetch_bytes = hardware.hierarchy.level(id).fetch_bytes;
        if (fetch_bytes != Level::kFreeFetches && (index == 0 || pc % fetch_bytes == 0)) {
            CacheLevel* const cache = hardware.hierarchy.cache(id);
            Line* const line = cache != nullptr ? &cache->line_at(pc) : nullptr;
            ops_.push_back({fetch_handler(), nullptr, pc, times[index], index, true, id, line});
        }
        const bool skips = !is_timed[index] && has_fixed_time(decoded.instruction);
        ops_.push_back(
            {instruction_handler(decoded, skips), &decoded, pc, times[index], index, skips});
        pc += decoded.instruction.length;
        ++index;
    }
}

void Block::settle(Profile& profile) {
    uint64_t runs = 0;
    for (auto op = ops_.rbegin(); op != ops_.rend(); ++op) {
        runs += std::exchange(op->exits, 0);
        if (runs != 0 && op->decoded != nullptr) {
            profile.add_runs(op->pc, runs, op->decoded->cost.cycles);
        }
    }
}

// Every program misses at first. Host code needs to know whether that goes on, as in cold trials.
void Block::warm_up(FastHardware& hardware, Translator translate) {
    uint64_t ticks = 0;
    for (const CacheLevel* const level : hardware.flat_caches) {
        ticks += level != nullptr ? level->tags.clock().now : 0;
    }
    if (++runs_ == kRunsUntilHot / 2) {
        ticks_at_half_time_ = ticks;
    }
    if (runs_ == kRunsUntilHot && ops_.size() >= kFewestOpsToTranslate && translate != nullptr) {
        host_code_ = translate(ops_, hardware, ticks != ticks_at_half_time_);
    }
}

} // namespace coldcache
