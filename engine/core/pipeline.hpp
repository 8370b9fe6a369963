// The timing model: one fetched instruction, from waiting for its operands to its branch penalty.
#pragma once

#include <algorithm>

#include "core/bus.hpp"
#include "core/hardware.hpp"
#include "isa/operations.hpp"

namespace coldcache {

inline void check_branch_target(uint32_t target) {
    if (rarely(target % 4 != 0)) {
        throw Fault(bit(target, 0) ? "thumb" : "unaligned", target);
    }
}

template <typename AnyHardware, typename AnyRecorder>
class Pipeline {
  public:
    Pipeline(AnyHardware& hardware, Task& task, AnyRecorder& recorder)
        : hardware_(hardware), task_(task), recorder_(recorder) {}

    // Takes the time at the start of the instruction at task.pc, moves the pc on, and returns the
    // time at the instruction's end.
    template <typename Operation = AnyOperation>
    COLDCACHE_INLINE uint64_t run(const Instruction& in, const Cost& cost, uint64_t now) {
        if (condition_holds(in.condition, task_.cpu) == 0) {
            return now + skip(in, cost);
        }
        now = await_operands(in, cost, now);
        uint32_t cycles = cost.cycles;
        if (in.timing == TimingClass::Multiply) {
            cycles += multiplier_steps(task_.cpu.get(in.rs), in.is_signed, timing());
            hardware_.counts.attribute(Count::IssueCycles, cycles - cost.cycles);
            recorder_.add(EventKind::Multiply, 0, 0, cycles, {});
        }
        task_.cpu.set(kPc, task_.pc + in.pc_offset);
        Bus<AnyHardware, AnyRecorder> bus{hardware_, recorder_, now};
        Operation::execute(in, task_.cpu, bus);
        last_cache = bus.cache;
        now = bus.now + cycles;
        publish_result(cost, now);
        if (bit(in.writes, kPc)) {
            return now + branch(in, cost);
        }
        task_.pc += in.length;
        return now;
    }

    uint8_t last_cache = kNoCache; // of the last instruction's last access

  private:
    [[nodiscard]] const CoreTiming& timing() const { return hardware_.config.timing; }

    COLDCACHE_INLINE uint64_t await_operands(const Instruction& in, const Cost& cost,
                                             uint64_t now) {
        if (now >= task_.settled_at) {
            return now;
        }
        uint64_t ready = std::max(now, task_.ready[in.rm] + cost.shifter_delay);
        for (uint32_t sources = cost.sources; sources != 0; sources &= sources - 1) {
            ready = std::max(ready, task_.ready[lowest_one(sources)]);
        }
        hardware_.counts.add(Count::InterlockCycles, ready - now);
        return ready;
    }

    COLDCACHE_INLINE void publish_result(const Cost& cost, uint64_t now) {
        task_.ready[cost.result] = task_.ready[cost.second_result] = now + cost.delay;
        task_.settled_at = std::max(task_.settled_at, now + cost.hazard_cycles);
    }

    // An instruction whose condition fails waits for no operand.
    COLDCACHE_INLINE uint32_t skip(const Instruction& in, const Cost& cost) {
        uint64_t issue = timing().skipped_cycles;
        uint32_t penalty = 0;
        if (is_predicted(in)) {
            issue = 1;
            penalty = predicted_cycles(false) - 1;
            hardware_.counts.add(Count::BranchCycles, penalty);
        }
        hardware_.counts.attribute(Count::IssueCycles, issue - cost.cycles);
        task_.pc += in.length;
        return issue + penalty;
    }

    COLDCACHE_INLINE uint32_t branch(const Instruction& in, const Cost& cost) {
        check_branch_target(task_.cpu.get(kPc));
        const uint32_t penalty =
            is_predicted(in) ? predicted_cycles(true) - cost.cycles : cost.branch_penalty;
        hardware_.counts.add(Count::BranchCycles, penalty);
        task_.last_branch = task_.pc;
        task_.pc = task_.cpu.get(kPc);
        return penalty;
    }

    [[nodiscard]] COLDCACHE_INLINE bool is_predicted(const Instruction& in) const {
        return in.timing == TimingClass::Branch && hardware_.predictor.exists();
    }

    COLDCACHE_INLINE uint32_t predicted_cycles(bool is_taken) {
        return hardware_.predictor.foresees(task_.pc, is_taken) ? timing().predicted_branch_cycles
                                                                : timing().taken_branch_cycles;
    }

    AnyHardware& hardware_;
    Task& task_;
    AnyRecorder& recorder_;
};

} // namespace coldcache
