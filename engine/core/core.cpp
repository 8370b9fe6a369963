#include "core/core.hpp"

#include <algorithm>
#include <cstring>

#include "isa/decode_arm.hpp"
#include "isa/execute.hpp"

namespace coldcache {
namespace {

size_t decoded_entries(const std::vector<Segment>& segments) {
    constexpr uint64_t kMostWords = 1 << 15;
    uint64_t words = Memory::kPageBytes / 4; // so that no fetch wraps round the table
    for (const Segment& segment : segments) {
        words += segment.is_executable ? segment.size / 4 : 0;
    }
    return size_t{2} << highest_one(std::min(words, kMostWords));
}

void check_branch_target(uint32_t target) {
    if (rarely(target % 4 != 0)) {
        throw Fault(bit(target, 0) ? Cause::Thumb : Cause::Unaligned, target);
    }
}

} // namespace

Core::Core(const MachineConfig& config, const std::vector<Segment>& segments)
    : config_(config), memory_(segments), caches_(config.caches, counts_),
      predictor_(config.timing.branch_target_entries),
      decoded_(decoded_entries(segments), decode(0)) {}

template <typename AnyRecorder>
Counts Core::run(Task& task, uint64_t cycles, AnyRecorder& recorder) {
    const uint64_t start = now_;
    counts_ = {};
    try {
        check_branch_target(task.pc);
        loop(task, start + cycles, recorder);
    } catch (Fault& fault) {
        fault.pc = task.pc;
        fault.last_branch = task.last_branch;
        throw;
    }
    counts_[Count::Cycles] = now_ - start;
    counts_[Count::IssueCycles] = counts_[Count::Cycles];
    for (const Count stall : {Count::InterlockCycles, Count::BranchCycles, Count::FetchMissCycles,
                              Count::DataMissCycles, Count::WriteStallCycles}) {
        counts_[Count::IssueCycles] -= counts_[stall];
    }
    return counts_;
}

// The outer loop makes a fetch, and the inner one runs the instructions that it brought.
template <typename AnyRecorder>
void Core::loop(Task& task, uint64_t until, AnyRecorder& recorder) {
    Bus bus(memory_, caches_, recorder, saw_unaligned_word_);
    uint64_t now = now_;
    while (!task.has_returned() && now < until) {
        const uint32_t first = task.pc;
        const uint32_t end = (first | (caches_.fetch_bytes() - 1)) + 1;
        const uint8_t* code = memory_.code(first);
        Decoded* decoded = &decoded_[(first / 4) & (decoded_.size() - 1)];
        Access fetch = caches_.fetch(first, now);
        now += fetch.stall;

        for (uint32_t pc = first + 4;; pc += 4, code += 4, ++decoded) {
            uint32_t word = 0;
            std::memcpy(&word, code, sizeof word);
            if (rarely(decoded->word != word)) {
                *decoded = decode(word);
            }
            const uint64_t fetched_at = now;
            const bool is_plain = decoded->plain.operation != Plain::No;
            recorder.begin(passes(decoded->instruction, task.cpu), pc - 4, fetch);
            if (rarely(!is_plain)) {
                now = run_general(*decoded, task, now, bus, recorder);
            } else {
                now = run_plain(*decoded, task, now, bus);
                task.pc = pc;
            }
            recorder.end(now - fetched_at);
            fetch = {0, fetch.cache};
            if (task.pc != pc || pc == end || now >= until) {
                counts_[Count::Instructions] += (pc - first) / 4;
                break;
            }
        }
    }
    now_ = now;
}

// This and the next two take the time at an instruction's start, and return that at their end.
COLDCACHE_INLINE uint64_t Core::await_operands(const Decoded& decoded, const Task& task,
                                               uint64_t now) {
    const uint64_t shifted = task.ready[decoded.instruction.rm] + decoded.cost.lead;
    const uint64_t base = task.ready[decoded.instruction.rn];
    const uint64_t third = task.ready[decoded.cost.third_source];
    if (rarely(shifted > now) || rarely(base > now) || rarely(third > now)) {
        const uint64_t ready = std::max({shifted, base, third});
        counts_[Count::InterlockCycles] += ready - now;
        return ready;
    }
    return now;
}

template <typename AnyRecorder>
COLDCACHE_INLINE uint64_t Core::run_plain(const Decoded& decoded, Task& task, uint64_t now,
                                          Bus<AnyRecorder>& bus) {
    now = await_operands(decoded, task, now);
    bus.begin(now);
    execute_plain(decoded.plain, decoded.instruction, task.cpu, bus);
    now += decoded.cost.cycles + bus.stall();
    task.ready[decoded.cost.result] = now + decoded.cost.delay;
    return now;
}

// Runs any instruction, and moves task.pc on.
template <typename AnyRecorder>
[[gnu::noinline]] uint64_t Core::run_general(const Decoded& decoded, Task& task, uint64_t now,
                                             Bus<AnyRecorder>& bus, AnyRecorder& recorder) {
    const Instruction& in = decoded.instruction;
    const Cost& cost = decoded.cost;
    if (!passes(in, task.cpu)) {
        now += skip(in, task.pc);
        task.pc += 4;
        return now;
    }
    const uint64_t start = now = await_operands(decoded, task, now);
    for (uint32_t sources = cost.more_sources; sources != 0; sources &= sources - 1) {
        now = std::max(now, task.ready[lowest_one(sources)]);
    }
    counts_[Count::InterlockCycles] += now - start;
    task.cpu.r[kPc] = task.pc + 8;

    uint32_t cycles = cost.cycles;
    if (in.kind == Kind::Multiply) {
        cycles += multiplier_steps(in, task.cpu, config_.timing);
        recorder.add(EventKind::Multiply, 0, 0, {cycles});
    }
    bus.begin(now);
    execute(in, task.cpu, bus);
    now += cycles + bus.stall();
    task.ready[cost.result] = task.ready[cost.second_result] = now + cost.delay;
    if (!writes_pc(in)) {
        task.pc += 4;
        return now;
    }

    check_branch_target(task.cpu.r[kPc]);
    const bool is_predicted = in.kind == Kind::Branch && predictor_.exists();
    const uint32_t penalty =
        is_predicted ? predicted_cycles(task.pc, true) - cost.cycles : cost.branch_penalty;
    counts_[Count::BranchCycles] += penalty;
    task.last_branch = task.pc;
    task.pc = task.cpu.r[kPc];
    return now + penalty;
}

// An instruction whose condition fails waits for no operand.
uint32_t Core::skip(const Instruction& in, uint32_t pc) {
    if (in.kind != Kind::Branch || !predictor_.exists()) {
        return config_.timing.skipped_cycles;
    }
    const uint32_t cycles = predicted_cycles(pc, false);
    counts_[Count::BranchCycles] += cycles - 1;
    return cycles;
}

uint32_t Core::predicted_cycles(uint32_t pc, bool is_taken) {
    return predictor_.foresees(pc, is_taken) ? config_.timing.predicted_branch_cycles
                                             : config_.timing.taken_branch_cycles;
}

Core::Decoded Core::decode(uint32_t word) const {
    const Instruction in = decode_arm(word, config_.features);
    return {word, plain_form(in), cost_of(in, config_.timing), in};
}

template Counts Core::run(Task&, uint64_t, NoRecorder&);
template Counts Core::run(Task&, uint64_t, Recorder&);

} // namespace coldcache
