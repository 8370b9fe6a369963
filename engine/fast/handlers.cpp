// What the micro-operations of a block do.
#include "fast/block.hpp"

namespace coldcache {
namespace {

// A tail call.
COLDCACHE_INLINE void dispatch(MicroOp* op, Task& task, FastHardware& hardware, uint64_t origin) {
    op->handler(op, task, hardware, origin);
}

// After an instruction that may have stalled, and so may have used up the run's time.
COLDCACHE_INLINE void go_on_at(uint64_t end, MicroOp* op, Task& task, FastHardware& hardware) {
    if (!op->is_last && end + op[1].most_cycles <= hardware.limit) {
        const Handler next =
            rarely(end < task.outstanding.until) ? op[1].checking_handler : op[1].handler;
        return next(op + 1, task, hardware, end - op[1].start);
    }
    hardware.now = end;
    task.it = op->decoded->instruction.next_it;
    op->exits += hardware.counts.profile != nullptr ? 1 : 0;
    hardware.counts[Count::Instructions] += op->earlier + 1;
}

template <typename Case>
[[gnu::noinline]] void through_pipeline(MicroOp* op, Task& task, FastHardware& hardware,
                                        uint64_t origin) {
    NoRecorder nobody;
    Pipeline pipeline(hardware, task, nobody);
    task.pc = op->pc;
    const uint64_t end = run_as<Case>(pipeline, *op->decoded, origin + op->start);
    op->cache = pipeline.last_cache;
    go_on_at(end, op, task, hardware);
}

template <typename Case>
void without_scoreboard(MicroOp* op, Task& task, FastHardware& hardware, uint64_t origin) {
    using Operation = typename Case::Operation;
    constexpr bool kUsesBus = !std::is_same_v<Operation, DataProcessing>;
    NoRecorder nobody;
    const uint64_t start = origin + op->start;
    TimedBus<FastHardware, NoRecorder> bus{{hardware, nobody, task, op->decoded->cost, {start}}};
    if (kUsesBus) {
        task.pc = op->pc; // for a fault or a profile
    }
    Operation::execute(Case::narrow(op->decoded->instruction), task.cpu, bus);
    if (kUsesBus) {
        op->cache = bus.progress.cache;
    }
    if (bus.progress.now == start && !bus.progress.has_deferred) {
        return dispatch(op + 1, task, hardware, origin);
    }
    task.pc = op[1].pc;
    go_on_at(bus.progress.now + op->decoded->cost.cycles, op, task, hardware);
}

template <bool kHasOutstanding>
void fetch(MicroOp* op, Task& task, FastHardware& hardware, uint64_t origin) {
    task.pc = op->pc;
    const Request request = fetch_request(op->fetched);
    const uint64_t start = origin + op->start;
    const Access access = op->line != nullptr
                              ? hardware.hierarchy.cache(op->cache)->read(*op->line, request, start)
                              : hardware.code_level(op->fetched).read(request, start);
    op->misses += access.is_miss ? 1 : 0;
    origin += access.ready_at - start;
    // The instruction that was fetched runs, however late. The pipeline's handler then leaves.
    if (kHasOutstanding || rarely(access.ready_at + op->most_cycles > hardware.limit)) {
        return op[1].checking_handler(op + 1, task, hardware, origin);
    }
    dispatch(op + 1, task, hardware, origin);
}

template <bool kHasOutstanding>
void refetch(MicroOp* op, Task& task, FastHardware& hardware, uint64_t origin) {
    if (origin + op->start < hardware.hierarchy.cache(op->cache)->refetch_is_free_from) {
        return fetch<kHasOutstanding>(op, task, hardware, origin);
    }
    (kHasOutstanding ? op[1].checking_handler : op[1].handler)(op + 1, task, hardware, origin);
}

} // namespace

Handler checking_handler_for(const MicroOp& op) {
    Handler handler = op.is_repeat ? refetch<true> : fetch<true>;
    if (op.decoded != nullptr) {
        SpecialCases::visit(op.decoded->special_case,
                            [&](auto special) { handler = through_pipeline<decltype(special)>; });
    }
    return handler;
}

Handler handler_for(const MicroOp& op) {
    if (op.decoded == nullptr) {
        return op.is_repeat ? refetch<false> : fetch<false>;
    }
    const Instruction& in = op.decoded->instruction;
    const bool has_fixed_time = in.condition == Condition::Always && !is_timed_by_operands(in) &&
                                !op.decoded->cost.overlaps;
    // The pipeline's handler is the way out of a block, and sets the pc.
    const bool is_simple =
        has_fixed_time && !op.uses_scoreboard() && !op.is_last && !bit(in.reads, kPc);
    Handler handler = nullptr;
    SpecialCases::visit(op.decoded->special_case, [&](auto special) {
        using Case = decltype(special);
        handler = is_simple ? without_scoreboard<Case> : through_pipeline<Case>;
    });
    return handler;
}

} // namespace coldcache
