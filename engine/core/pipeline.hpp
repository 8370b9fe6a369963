// The scoreboard pipeline: one fetched instruction, from waiting for its operands to its branch
// penalty.
#pragma once

#include <algorithm>

#include "core/timed_port.hpp"
#include "isa/operations.hpp"
#include "timing/operand_steps.hpp"

namespace coldcache {

// A word, or in Thumb state a halfword.
COLDCACHE_INLINE Request fetch_request(uint32_t pc) {
    return {pc & ~1U, bit(pc, 0) ? uint16_t{2} : uint16_t{4}, Purpose::Fetch};
}

COLDCACHE_INLINE Access fetch_code(Hardware& hardware, uint32_t pc, uint64_t now) {
    return hardware.code_level(pc).read(fetch_request(pc), now);
}

inline void fetch_second_halfword(Hardware& hardware, uint32_t pc, Access& fetch) {
    const Access second = fetch_code(hardware, pc + 2, fetch.ready_at);
    fetch.ready_at = second.ready_at;
    fetch.is_miss = fetch.is_miss || second.is_miss;
}

// Returns the steps of a multiply or a divide, and tells the recorder.
template <typename AnyRecorder>
COLDCACHE_INLINE uint32_t time_operands(const Instruction& in, const Cost& cost, const Task& task,
                                        const CoreTiming& timing, AnyRecorder& recorder) {
    if (rarely(in.timing == TimingClass::FloatDivide)) {
        uint64_t hash = 0;
        for_each_float_operand(in, [&](uint8_t number) { hash = mix(hash, task.cpu.r[number]); });
        recorder.add(EventKind::Divide, static_cast<uint32_t>(hash) << kCycleBits | 1U << 31, 0,
                     cost.cycles, {});
    }
    if (!is_timed_by_operands(in)) {
        return 0;
    }
    const uint32_t steps = operand_steps(in, task.cpu, timing);
    recorder.add(in.timing == TimingClass::Divide ? EventKind::Divide : EventKind::Multiply, 0, 0,
                 cost.cycles + cost.overlapped_cycles + steps, {});
    return steps;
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
        if (condition_holds(in, task_.cpu) == 0) {
            return now + skip(in, cost);
        }
        now = await_operands(in, cost, now);
        const uint32_t steps = time_operands(in, cost, task_, timing(), recorder_);
        task_.cpu.set(kPc, in.pc_value(task_.pc));
        TimedBus<AnyHardware, AnyRecorder> bus{{hardware_, recorder_, task_, cost, {now}}};
        execute<Operation>(in, task_.cpu, bus);
        last_cache = bus.progress.cache;
        now = bus.progress.now + cost.cycles;
        if (uses_multiplier(in) || in.timing == TimingClass::Divide) {
            now = await_multiplier(cost, steps, now);
        }
        publish_result(cost, now);
        const bool branches = bit(in.writes, kPc);
        const uint32_t next = branches ? task_.cpu.get(kPc) : task_.pc + in.length;
        now += branches ? branch(in, cost) : 0;
        // A miss that nothing uses would otherwise cost the call nothing.
        if (rarely(now < task_.outstanding.until) && hardware_.stops_at(next)) {
            now = await_outstanding(~0U, kNoRegister, 0, now);
        }
        task_.pc = next;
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
        if (rarely(ready < task_.outstanding.until)) {
            const uint32_t multiplier = uses_multiplier(in) ? 1U << Outstanding::kMultiplier : 0;
            const uint32_t used = bits(in.reads | in.writes, kLr, 0) | multiplier;
            return await_outstanding(used, in.rm, cost.shifter_delay, ready);
        }
        return ready;
    }

    [[nodiscard]] COLDCACHE_INLINE uint64_t await_outstanding(uint32_t used, uint8_t shifted,
                                                              uint32_t shifter_delay,
                                                              uint64_t now) {
        const Outstanding& results = task_.outstanding;
        for (used = bits(used, kPc, 0); used != 0; used &= used - 1) {
            const unsigned number = lowest_one(used);
            const bool is_shifted = number == shifted && number != Outstanding::kMultiplier;
            const uint64_t ready = results.ready[number] + (is_shifted ? shifter_delay : 0);
            if (ready > now) {
                const bool is_loaded = bit(results.loaded, number);
                hardware_.counts.add(is_loaded ? Count::DataMissCycles : Count::InterlockCycles,
                                     ready - now);
                now = ready;
            }
        }
        return now;
    }

    COLDCACHE_INLINE uint64_t await_multiplier(const Cost& cost, uint32_t steps, uint64_t now) {
        if (!cost.overlaps) {
            hardware_.counts.attribute(Count::IssueCycles, steps);
            return now + steps;
        }
        if (const uint64_t end = now + cost.overlapped_cycles + steps; end > now) {
            task_.expect(Outstanding::kMultiplier, end, 0, false);
            for (const uint8_t number : {cost.result, cost.second_result}) {
                if (number != kNoResult) {
                    task_.expect(number, end + cost.delay, timing().shifted_operand_delay, false);
                }
            }
        }
        return now;
    }

    COLDCACHE_INLINE void publish_result(const Cost& cost, uint64_t now) {
        task_.ready[cost.result] = task_.ready[cost.second_result] = now + cost.delay;
        task_.settled_at = std::max(task_.settled_at, now + cost.hazard_cycles);
    }

    // An instruction whose condition fails waits for no operand.
    COLDCACHE_INLINE uint32_t skip(const Instruction& in, const Cost& cost) {
        uint64_t issue = cost.skipped_cycles;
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
        hardware_.check_branch_target(task_.cpu.get(kPc));
        const uint32_t penalty =
            is_predicted(in) ? predicted_cycles(true) - 1 : cost.branch_penalty;
        hardware_.counts.add(Count::BranchCycles, penalty);
        task_.last_branch = task_.pc;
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
