// What the micro-operations of a block do.
#include "fast/block.hpp"

namespace coldcache {
namespace {

// A tail call. Where a compiler makes it a real one, a block is too short to exhaust the stack.
COLDCACHE_INLINE void dispatch(MicroOp* op, Task& task, FastHardware& hardware, BlockRun& run) {
    op->handler(op, task, hardware, run);
}

// After an instruction that may have stalled, and so may have used up the run's time.
COLDCACHE_INLINE void go_on_at(uint64_t end, MicroOp* op, Task& task, FastHardware& hardware,
                               BlockRun& run) {
    if (op != run.last && end - op[1].start <= run.latest_origin) {
        run.origin = end - op[1].start;
        return dispatch(op + 1, task, hardware, run);
    }
    hardware.now = end;
    op->exits += hardware.counts.profile != nullptr ? 1 : 0;
    hardware.counts[Count::Instructions] += op->earlier + 1;
}

template <typename Case>
[[gnu::noinline]] void through_pipeline(MicroOp* op, Task& task, FastHardware& hardware,
                                        BlockRun& run) {
    NoRecorder nobody;
    Pipeline pipeline(hardware, task, nobody);
    task.pc = op->pc;
    const uint64_t end = run_as<Case>(pipeline, *op->decoded, run.origin + op->start);
    op->cache = pipeline.last_cache;
    go_on_at(end, op, task, hardware, run);
}

template <typename Case>
void without_scoreboard(MicroOp* op, Task& task, FastHardware& hardware, BlockRun& run) {
    using Operation = typename Case::Operation;
    constexpr bool kUsesBus = !std::is_same_v<Operation, DataProcessing>;
    NoRecorder nobody;
    const uint64_t start = run.origin + op->start;
    Bus<FastHardware, NoRecorder> bus{hardware, nobody, start};
    if (kUsesBus) {
        task.pc = op->pc; // for a fault or a profile
    }
    Operation::execute(Case::narrow(op->decoded->instruction), task.cpu, bus);
    if (kUsesBus) {
        op->cache = bus.cache;
    }
    if (bus.now == start) {
        return dispatch(op + 1, task, hardware, run);
    }
    task.pc = op[1].pc;
    go_on_at(bus.now + op->decoded->cost.cycles, op, task, hardware, run);
}

void fetch(MicroOp* op, Task& task, FastHardware& hardware, BlockRun& run) {
    task.pc = op->pc;
    const Request request{op->pc, 4, Purpose::Fetch};
    const uint64_t start = run.origin + op->start;
    const Access access = op->line != nullptr
                              ? hardware.hierarchy.cache(op->cache)->read(*op->line, request, start)
                              : hardware.code_level(op->pc).read(request, start);
    run.origin += access.ready_at - start;
    // The instruction that was fetched runs, however late. The pipeline's handler then leaves.
    if (rarely(run.origin > run.latest_origin)) {
        return through_pipeline<AnyForm<AnyOperation>>(op + 1, task, hardware, run);
    }
    dispatch(op + 1, task, hardware, run);
}

} // namespace

Handler fetch_handler() {
    return fetch;
}

Handler instruction_handler(const Decoded& decoded, bool skips_scoreboard) {
    Handler handler = nullptr;
    SpecialCases::visit(decoded.special_case, [&](auto special) {
        using Case = decltype(special);
        const bool is_simple = skips_scoreboard && !bit(decoded.instruction.reads, kPc);
        handler = is_simple ? without_scoreboard<Case> : through_pipeline<Case>;
    });
    return handler;
}

} // namespace coldcache
