// A single-issue core. Stepper defines what it does, and FastCore gives the same results sooner.
#pragma once

#include "core/coverage.hpp"
#include "core/hardware.hpp"
#include "core/recorder.hpp"

namespace coldcache {

// What watches a run. Each may be null.
struct Watchers {
    Recorder* recorder = nullptr;
    Coverage* coverage = nullptr;
    Profile* profile = nullptr; // which is whole only after `settle`
};

class Core {
  public:
    virtual ~Core() = default;

    virtual Hardware& hardware() = 0;

    virtual void exchange(AddressSpace& other) { hardware().exchange(other); }
    // For a polluter that runs in the workload's own address space.
    virtual void run_as_foreign(bool is_foreign) { hardware().hierarchy.run_for(0, is_foreign); }
    virtual void settle() {}

    // Runs until the task stops, or to the end of the instruction that uses up `cycles`. It may
    // end sooner, once it has run anything.
    Counts run(Task& task, uint64_t cycles, const Watchers& watchers = {}) {
        Hardware& state = hardware();
        const uint64_t start = state.now;
        Counts& counts = state.counts = {{}, watchers.profile, &task.pc};
        state.devices.cpu = &task.cpu;
        if (rarely(task.owed_cycles != 0)) {
            state.counts.add(Count::BranchCycles, task.owed_cycles);
            state.counts.add(Count::Cycles, task.owed_cycles);
            state.now += std::exchange(task.owed_cycles, 0);
        }
        try {
            state.check_branch_target(task.pc);
            state.config.pipeline->resume(task, state);
            run_until(start + cycles, task, watchers);
        } catch (Fault& fault) {
            locate(fault, task);
            throw;
        }
        counts[Count::Cycles] = state.now - start;
        counts.find_issue_cycles();
        return counts;
    }

    void locate(Fault& fault, const Task& task) {
        fault.pc = task.pc;
        fault.last_branch = task.last_branch;
        fault.stack_pointer = task.cpu.r[kSp];
        fault.space = hardware().space;
    }

  private:
    virtual void run_until(uint64_t until, Task& task, const Watchers& watchers) = 0;
};

} // namespace coldcache
