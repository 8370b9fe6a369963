#include "core/core.hpp"

#include "core/pipeline.hpp"

namespace coldcache {

Counts Core::run(Task& task, uint64_t cycles, Recorder* recorder, Coverage* coverage) {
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
    for (const Count stall : {Count::InterlockCycles, Count::BranchCycles, Count::FetchMissCycles,
                              Count::DataMissCycles, Count::WriteStallCycles}) {
        counts[Count::IssueCycles] -= counts[stall];
    }
    return counts;
}

} // namespace coldcache
