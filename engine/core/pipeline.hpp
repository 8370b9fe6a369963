// The timing model: one fetched instruction, from waiting for its operands to its branch penalty.
#pragma once

#include <algorithm>

#include "core/bus.hpp"
#include "core/task.hpp"
#include "isa/decode_arm.hpp"
#include "isa/execute.hpp"
#include "isa/plain_form.hpp"

namespace coldcache {

struct Decoded {
    Decoded(uint32_t word, const MachineConfig& config)
        : word(word), instruction(decode_arm(word, config.features)),
          plain(plain_form(instruction)), cost(cost_of(instruction, config.timing)) {}

    uint32_t word;
    Instruction instruction;
    PlainForm plain;
    Cost cost;
};

inline void check_branch_target(uint32_t target) {
    if (rarely(target % 4 != 0)) {
        throw Fault(bit(target, 0) ? Cause::Thumb : Cause::Unaligned, target);
    }
}

// Each `run` takes the time at the start of the instruction at task.pc, moves that on, and returns
// the time at the instruction's end.
template <typename AnyRecorder>
class Pipeline {
  public:
    Pipeline(Hardware& hardware, Task& task, AnyRecorder& recorder)
        : hardware_(hardware), task_(task), recorder_(recorder), bus_(hardware, recorder) {}

    COLDCACHE_INLINE uint64_t run(const Decoded& decoded, uint64_t now) {
        const bool is_plain = decoded.plain.operation != Plain::No;
        return rarely(!is_plain) ? run_general(decoded, now) : run_plain(decoded, now);
    }

    COLDCACHE_INLINE uint64_t run_plain(const Decoded& decoded, uint64_t now) {
        now = await_operands(decoded, now);
        bus_.begin(now);
        execute_plain(decoded.plain, decoded.instruction, task_.cpu, bus_);
        now += decoded.cost.cycles + bus_.stall();
        publish_result(decoded.cost, now);
        task_.pc += 4;
        return now;
    }

    COLDCACHE_INLINE uint64_t run_general(const Decoded& decoded, uint64_t now) {
        const Instruction& in = decoded.instruction;
        const Cost& cost = decoded.cost;
        if (!passes(in, task_.cpu)) {
            return now + skip(in);
        }
        now = await_operands(decoded, now);
        uint32_t cycles = cost.cycles;
        if (in.kind == Kind::Multiply) {
            cycles += multiplier_steps(in, task_.cpu, timing());
            recorder_.add(EventKind::Multiply, 0, 0, {cycles});
        }
        task_.cpu.r[kPc] = task_.pc + 8;
        bus_.begin(now);
        execute(in, task_.cpu, bus_);
        now += cycles + bus_.stall();
        publish_result(cost, now);
        if (cost.writes_pc) {
            return now + branch(decoded);
        }
        task_.pc += 4;
        return now;
    }

  private:
    [[nodiscard]] const CoreTiming& timing() const { return hardware_.config.timing; }

    COLDCACHE_INLINE uint64_t await_operands(const Decoded& decoded, uint64_t now) {
        if (now >= task_.settled_at) {
            return now;
        }
        uint64_t ready = std::max(now, task_.ready[decoded.instruction.rm] + decoded.cost.lead);
        for (uint32_t sources = decoded.cost.sources; sources != 0; sources &= sources - 1) {
            ready = std::max(ready, task_.ready[lowest_one(sources)]);
        }
        hardware_.counts[Count::InterlockCycles] += ready - now;
        return ready;
    }

    COLDCACHE_INLINE void publish_result(const Cost& cost, uint64_t now) {
        task_.ready[cost.result] = task_.ready[cost.second_result] = now + cost.delay;
        task_.settled_at = std::max(task_.settled_at, now + cost.reach);
    }

    // An instruction whose condition fails waits for no operand.
    uint32_t skip(const Instruction& in) {
        uint32_t cycles = timing().skipped_cycles;
        if (is_predicted(in)) {
            cycles = predicted_cycles(false);
            hardware_.counts[Count::BranchCycles] += cycles - 1;
        }
        task_.pc += 4;
        return cycles;
    }

    COLDCACHE_INLINE uint32_t branch(const Decoded& decoded) {
        check_branch_target(task_.cpu.r[kPc]);
        const uint32_t penalty = is_predicted(decoded.instruction)
                                     ? predicted_cycles(true) - decoded.cost.cycles
                                     : decoded.cost.branch_penalty;
        hardware_.counts[Count::BranchCycles] += penalty;
        task_.last_branch = task_.pc;
        task_.pc = task_.cpu.r[kPc];
        return penalty;
    }

    [[nodiscard]] bool is_predicted(const Instruction& in) const {
        return in.kind == Kind::Branch && hardware_.predictor.exists();
    }

    uint32_t predicted_cycles(bool is_taken) {
        return hardware_.predictor.foresees(task_.pc, is_taken) ? timing().predicted_branch_cycles
                                                                : timing().taken_branch_cycles;
    }

    Hardware& hardware_;
    Task& task_;
    AnyRecorder& recorder_;
    Bus<AnyRecorder> bus_;
};

} // namespace coldcache
