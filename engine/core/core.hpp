// A single-issue core. Stepper defines what it does, and FastCore gives the same results sooner.
#pragma once

#include "core/coverage.hpp"
#include "core/pipeline.hpp"

namespace coldcache {

class Core {
  public:
    virtual ~Core() = default;

    virtual Hardware& hardware() = 0;

    // Runs until the task returns, or to the end of the instruction that uses up `cycles`.
    // `recorder` and `coverage` may be null.
    Counts run(Task& task, uint64_t cycles, Recorder* recorder, Coverage* coverage) {
        Hardware& state = hardware();
        const uint64_t start = state.now;
        Counts& counts = state.counts = {};
        try {
            check_branch_target(task.pc);
            run_until(start + cycles, task, recorder, coverage);
        } catch (Fault& fault) {
            fault.pc = task.pc;
            fault.last_branch = task.last_branch;
            throw;
        }
        counts[Count::IssueCycles] = counts[Count::Cycles] = state.now - start;
        for (const Count stall :
             {Count::InterlockCycles, Count::BranchCycles, Count::FetchMissCycles,
              Count::DataMissCycles, Count::WriteStallCycles}) {
            counts[Count::IssueCycles] -= counts[stall];
        }
        return counts;
    }

  private:
    virtual void run_until(uint64_t until, Task& task, Recorder* recorder, Coverage* coverage) = 0;
};

} // namespace coldcache
