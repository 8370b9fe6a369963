#include "plan/runner.hpp"

#include <algorithm>
#include <limits>

#include "core/stepper.hpp"
#include "host/translate.hpp"

namespace coldcache {
namespace {

constexpr uint64_t kCyclesBetweenChecks = 1 << 20; // for a cancelled job
constexpr size_t kEventsAtOnce = 1 << 17;
constexpr uint64_t kTimerStream = 0; // the caches draw from the streams after it

template <typename... Cases>
struct Match : Cases... {
    using Cases::operator()...;
};
template <typename... Cases>
Match(Cases...) -> Match<Cases...>;

Task start_task(const steps::Call& call) {
    Task task;
    const size_t count = std::min<size_t>(call.registers.size(), kSp);
    std::copy_n(call.registers.begin(), count, task.cpu.r.begin());
    task.cpu.r[kSp] = call.stack_pointer;
    task.cpu.r[kLr] = Task::kReturnAddress;
    task.pc = call.entry;
    return task;
}

[[noreturn]] void stop(Cause cause, const Task& task) {
    Fault fault(cause);
    fault.pc = task.pc;
    throw Fault(fault);
}

std::unique_ptr<Core> make_core(const Job& job) {
    if (job.method == Method::Stepper) {
        return std::make_unique<Stepper>(job.machine, job.segments);
    }
    const Translator translator = job.method == Method::HostCode ? translate : nullptr;
    return make_fast_core(job.machine, job.segments, translator);
}

} // namespace

Runner::Runner(const Job& job, Listener listener)
    : job_(job), core_(make_core(job)), hardware_(core_->hardware()),
      listener_(std::move(listener)) {}

void Runner::hand_on_events() {
    if (listener_) {
        listener_(recorder_);
        recorder_.events.clear();
        recorder_.trial_ends.clear();
    }
}

void Runner::run(const Trial& trial) {
    if (!after_prologue_) {
        perform(job_.plan.prologue);
        after_prologue_ = hardware_.memory.mark();
    }
    const uint64_t quantum = job_.plan.quantum;
    trial_ = trial;
    switches_ = 0;
    measured_cycles_ = 0;
    next_tick_ = quantum == 0 ? std::numeric_limits<uint64_t>::max()
                              : 1 + mix(trial.seed, kTimerStream) % quantum;
    hardware_.hierarchy.restart(trial.seed);
    hardware_.predictor.clear();
    const size_t start = *after_prologue_;
    perform(job_.plan.trial);
    hardware_.memory.rewind(start);
    if (listener_) {
        recorder_.end_trial();
    }
}

void Runner::perform(const steps::Steps& steps) {
    for (const steps::Step& step : steps) {
        perform(step);
    }
}

void Runner::call(const steps::Call& call) {
    Task task = start_task(call);
    if (call.role == steps::Role::Polluter) {
        task.cpu.r[0] = trial_.seed + uint64_t{switches_} * job_.plan.switch_seed_step;
    }
    // The polluter is ours and always ends, so the user's limit is not for it.
    uint64_t allowed = call.role == steps::Role::Polluter ? std::numeric_limits<uint64_t>::max()
                                                          : job_.max_instructions;
    while (!task.has_returned()) {
        if (job_.is_cancelled.load(std::memory_order_relaxed)) {
            stop("cancelled", task);
        }
        if (allowed == 0) {
            stop("runaway", task);
        }
        // No instruction takes less than a cycle, so this cannot pass the limit.
        const uint64_t cycles = std::min(allowed, kCyclesBetweenChecks);
        const Counts counts = call.role == steps::Role::Measured
                                  ? run_measured(task, cycles)
                                  : core_->run(task, cycles, nullptr, nullptr);
        if (call.role == steps::Role::Polluter) {
            row()[Count::PolluterCycles] += counts[Count::Cycles];
        }
        allowed -= counts[Count::Instructions];
    }
}

// The timer is served between instructions. Ticks that fall within one instruction count as one.
Counts Runner::run_measured(Task& task, uint64_t cycles) {
    if (measured_cycles_ >= next_tick_) {
        const uint64_t quantum = job_.plan.quantum;
        next_tick_ += ((measured_cycles_ - next_tick_) / quantum + 1) * quantum;
        switch_context();
    }
    cycles = std::min(cycles, next_tick_ - measured_cycles_);
    if (listener_) {
        cycles = std::min<uint64_t>(cycles, kEventsAtOnce);
        if (recorder_.events.size() >= kEventsAtOnce) {
            hand_on_events();
        }
    }
    hardware_.hierarchy.count_fills_in(job_.counts_fills ? &fills_ : nullptr);
    const Counts counts = core_->run(task, cycles, listener_ ? &recorder_ : nullptr, &coverage_);
    hardware_.hierarchy.count_fills_in(nullptr);
    measured_cycles_ += counts[Count::Cycles];
    row() += counts;
    return counts;
}

void Runner::switch_context() {
    perform(job_.plan.context_switch);
    ++switches_;
    ++row()[Count::Switches];
}

void Runner::perform(const steps::Step& step) {
    using namespace steps;
    Memory& memory = hardware_.memory;
    Hierarchy& hierarchy = hardware_.hierarchy;
    const auto flush = [&](const KernelFlush& how) {
        hardware_.predictor.clear();
        return how.cycles + hierarchy.flush(how.spared) * how.dirty_line_cycles;
    };
    const Match cases{
        [&](const Store& it) { memory.write(it.address, it.data.data(), it.data.size()); },
        [&](const Feed& it) { memory.write(it.address, trial_.data.take(it.size), it.size); },
        [&](const Collect& it) { memory.read(it.address, trial_.output.take(it.size), it.size); },
        [&](const Call& it) { call(it); },
        [&](NextRow) { trial_.rows.take(1); },
        [&](Reset) { flush({}); },
        [&](const Touch& it) { hierarchy.touch(it.lines); },
        [&](Mark) { mark_ = {memory.mark(), trial_.data}; },
        [&](Rewind) {
            memory.rewind(mark_.first);
            hierarchy.memory.drain();
            trial_.data = mark_.second;
        },
        [&](Switch) { switch_context(); },
        [&](const KernelFlush& it) {
            const uint64_t cycles = flush(it);
            hardware_.now += cycles;
            row()[Count::KernelCycles] += cycles;
        },
        [&](Prime) {
            for (CacheLevel* const level : hierarchy.main_caches) {
                level->tags.prime();
            }
        },
        [&](Probe) {
            for (const CacheLevel* const level : hierarchy.main_caches) {
                level->tags.probe(trial_.lost_lines.take(level->config.cache.sets));
            }
        },
        [&](const Repeat& it) {
            for (uint64_t turn = 0; turn < it.count; ++turn) {
                perform(it.steps);
            }
        }};
    std::visit(cases, step.action);
}

} // namespace coldcache
