// The micro-operations of a block.
#pragma once

#include "core/block.hpp"

namespace coldcache::handlers {

// A tail call. Where a compiler makes it a real one, a block is too short to exhaust the stack.
COLDCACHE_INLINE void go_on(MicroOp* op, uint32_t* registers, BlockRun& run) {
    op[1].handler(op + 1, registers, run);
}

// After an instruction that may have stalled, and so may have used up the run's time.
COLDCACHE_INLINE void go_on_at(uint64_t end, MicroOp* op, uint32_t* registers, BlockRun& run) {
    if (op != run.last && end - op[1].start <= run.latest_origin) {
        run.origin = end - op[1].start;
        return go_on(op, registers, run);
    }
    run.ended_at = end;
    run.end_pc = op->pc + 4;
}

template <bool kIsPlain>
[[gnu::noinline]] void through_pipeline(MicroOp* op, uint32_t* registers, BlockRun& run) {
    run.task.pc = op->pc;
    const uint64_t start = run.origin + op->start;
    const uint64_t end = kIsPlain ? run.pipeline.run_plain(*op->decoded, start)
                                  : run.pipeline.run_general(*op->decoded, start);
    go_on_at(end, op, registers, run);
}

[[gnu::noinline]] inline void fetch_anew(MicroOp* op, uint32_t* registers, BlockRun& run) {
    const uint64_t start = run.origin + op->start;
    if (rarely(run.origin + run.hardware.caches.longest_fetch() > run.latest_origin)) {
        run.ended_at = start;
        run.end_pc = run.task.pc = op->pc;
        return;
    }
    const Access access = run.hardware.caches.fetch(op->pc, start);
    run.origin += access.stall;
    op->line = access.line;
    go_on(op, registers, run);
}

inline void fetch(MicroOp* op, uint32_t* registers, BlockRun& run) {
    if (rarely(op->line == nullptr) || rarely(op->line->number != op->bits)) {
        return fetch_anew(op, registers, run);
    }
    run.hardware.caches.cache(CacheId::Icache).use(*op->line);
    go_on(op, registers, run);
}

template <bool kIsImmediate>
COLDCACHE_INLINE uint32_t second_operand(const MicroOp& op, const uint32_t* registers) {
    return kIsImmediate ? op.bits : rotate_right(registers[op.rm], op.rotation) & op.bits;
}

template <Plain kOperation, bool kIsImmediate>
void calculate(MicroOp* op, uint32_t* registers, BlockRun& run) {
    const uint32_t operand = second_operand<kIsImmediate>(*op, registers);
    registers[op->rd] = plain_result(kOperation, registers[op->rn], operand);
    go_on(op, registers, run);
}

// The value has been read. This times a load that did more than add to a count.
[[gnu::noinline]] inline void time_load(MicroOp* op, uint32_t* registers, BlockRun& run,
                                        uint32_t address, LoadShortcut& known) {
    Hierarchy& caches = run.hardware.caches;
    if (known.is_resident()) {
        caches.hit(known.cache, *known.line);
        return go_on(op, registers, run);
    }
    const uint64_t start = run.origin + op->start;
    const Access access = known.cache == CacheId::Dcache ? caches.load_from_dcache(address, start)
                                                         : caches.load(address, start);
    known.line = access.line;
    run.task.pc = op->pc + 4;
    go_on_at(run.origin + op[1].start + access.stall, op, registers, run);
}

template <typename Value, bool kIsImmediate>
void load(MicroOp* op, uint32_t* registers, BlockRun& run) {
    const uint32_t address = registers[op->rn] + second_operand<kIsImmediate>(*op, registers);
    LoadShortcut* const known = run.hardware.load_shortcuts.find(address);
    if (rarely(known == nullptr) || rarely(address % sizeof(Value) != 0)) {
        return through_pipeline<true>(op, registers, run);
    }
    registers[op->rd] = known->read<Value>(address);
    if (rarely(!known->only_counts) || rarely(!known->is_resident())) {
        return time_load(op, registers, run, address, *known);
    }
    ++run.hardware.counts[Count::DcacheAccesses];
    go_on(op, registers, run);
}

// Any other ALU operation with no condition and no pc, such as CMP.
inline void process_data(MicroOp* op, uint32_t* registers, BlockRun& run) {
    data_processing(op->decoded->instruction, run.task.cpu);
    go_on(op, registers, run);
}

// For a plain instruction that the scoreboard need not know of.
template <bool kIsImmediate>
Handler untimed(Plain operation) {
    switch (operation) {
    case Plain::And:
        return calculate<Plain::And, kIsImmediate>;
    case Plain::Eor:
        return calculate<Plain::Eor, kIsImmediate>;
    case Plain::Sub:
        return calculate<Plain::Sub, kIsImmediate>;
    case Plain::Add:
        return calculate<Plain::Add, kIsImmediate>;
    case Plain::Orr:
        return calculate<Plain::Orr, kIsImmediate>;
    case Plain::Bic:
        return calculate<Plain::Bic, kIsImmediate>;
    case Plain::LoadWord:
        return load<uint32_t, kIsImmediate>;
    case Plain::LoadByte:
        return load<uint8_t, kIsImmediate>;
    default:
        return through_pipeline<true>;
    }
}

} // namespace coldcache::handlers
