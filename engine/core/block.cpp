#include "core/block.hpp"

#include "core/handlers.hpp"
#include "host/emitter.hpp"
#include "host/translate.hpp"

namespace coldcache {
namespace {

constexpr size_t kMostInstructions = 256;
constexpr size_t kFewestOpsToTranslate = 8;

std::vector<Decoded> read_straight_line(uint32_t pc, Hardware& hardware) {
    std::vector<Decoded> instructions;
    do {
        instructions.emplace_back(hardware.memory.load<uint32_t>(pc), hardware.config);
        pc += 4;
    } while (!instructions.back().cost.writes_pc && instructions.size() < kMostInstructions &&
             hardware.memory.is_fixed_code(pc));
    return instructions;
}

// When each instruction starts, and then when the last one ends, at the earliest.
std::vector<uint32_t> earliest_times(const std::vector<Decoded>& instructions) {
    std::vector<uint32_t> times = {0};
    for (const Decoded& decoded : instructions) {
        const bool may_be_skipped = decoded.instruction.passes != kAlways;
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
           (bit(pending, later.instruction.rm) && gap < earlier.cost.delay + later.cost.lead);
}

// Stalls only widen gaps. So what cannot interfere at the earliest times never does.
std::vector<bool> needs_scoreboard(const std::vector<Decoded>& instructions,
                                   const std::vector<uint32_t>& times) {
    const size_t count = instructions.size();
    std::vector<bool> needs(count);
    needs.back() = true; // the pipeline's handler is the way out of a block
    for (size_t earlier = 0; earlier < count; ++earlier) {
        const uint32_t end = times[earlier + 1];
        const uint32_t settled = end + instructions[earlier].cost.reach;
        needs[earlier] = needs[earlier] || settled > times.back();
        for (size_t later = earlier + 1; later < count && times[later] < settled; ++later) {
            if (interferes(instructions[earlier], instructions[later], times[later] - end)) {
                needs[earlier] = needs[later] = true;
            }
        }
    }
    return needs;
}

} // namespace

Block::Block(uint32_t pc, Hardware& hardware) : pc_(pc) {
    if (!hardware.memory.is_fixed_code(pc)) {
        return;
    }
    instructions_ = read_straight_line(pc, hardware);
    const std::vector<uint32_t> times = earliest_times(instructions_);
    const std::vector<bool> is_timed = needs_scoreboard(instructions_, times);
    Hierarchy& caches = hardware.caches;
    least_cycles_ = times.back();

    for (size_t index = 0; index < instructions_.size(); ++index, pc += 4) {
        if (!caches.fetch_is_free() && (index == 0 || pc % caches.fetch_bytes() == 0)) {
            const Home home = caches.home_of_code(pc);
            ops_.push_back({fetch_handler(), false, 0, 0, 0, 0, 0, pc, times[index], nullptr, home,
                            &caches.quiet_line(home)});
        }
        const Decoded& decoded = instructions_[index];
        const Instruction& in = decoded.instruction;
        ops_.push_back({choose_handler(decoded, is_timed[index]), is_timed[index], in.rd, in.rn,
                        in.rm, decoded.plain.rotation, decoded.plain.mask | decoded.plain.constant,
                        pc, times[index], &decoded, Home{}, nullptr});
    }
}

// Every program misses at first. Stamps pay only if the misses go on, as they do in cold trials.
void Block::warm_up(Hardware& hardware) {
    Hierarchy& caches = hardware.caches;
    const uint64_t ticks =
        caches.cache(CacheId::Icache).clock().now + caches.cache(CacheId::Dcache).clock().now;
    if (++runs_ == kRunsUntilHot / 2) {
        ticks_at_half_time_ = ticks;
    }
    if (runs_ == kRunsUntilHot && ops_.size() >= kFewestOpsToTranslate) {
        for (const MicroOp& op : ops_) {
            most_stamp_cycles_ += uint64_t{most_stamps(op)} * hardware.config.caches.fill_cycles;
        }
        stamps_ = ticks != ticks_at_half_time_ && caches.allow_stamping(true);
        host_code_ = translate(ops_, hardware, stamps_);
    }
}

} // namespace coldcache
