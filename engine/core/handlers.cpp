#include "core/handlers.hpp"

namespace coldcache {
namespace {

// A tail call. Where a compiler makes it a real one, a block is too short to exhaust the stack.
COLDCACHE_INLINE void dispatch(MicroOp* op, uint32_t* registers, Hardware& hardware,
                               BlockRun& run) {
    op->handler(op, registers, hardware, run);
}

// After an instruction that may have stalled, and so may have used up the run's time.
COLDCACHE_INLINE void go_on_at(uint64_t end, MicroOp* op, uint32_t* registers, Hardware& hardware,
                               BlockRun& run) {
    if (op != run.last && end - op[1].start <= run.latest_origin) {
        run.origin = end - op[1].start;
        return dispatch(op + 1, registers, hardware, run);
    }
    run.ended_at = end;
    run.end_pc = op->pc + 4;
}

[[gnu::noinline]] void timed_plain(MicroOp* op, uint32_t* registers, Hardware& hardware,
                                   BlockRun& run) {
    run.task.pc = op->pc;
    go_on_at(run.pipeline.run_plain(*op->decoded, run.origin + op->start), op, registers, hardware,
             run);
}

COLDCACHE_INLINE void timed(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run) {
    run.task.pc = op->pc;
    go_on_at(run.pipeline.run_general(*op->decoded, run.origin + op->start), op, registers,
             hardware, run);
}

// The same, with the code for every other kind left out.
template <Kind kKind>
void timed_kind(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run) {
    if (op->decoded->instruction.kind != kKind) {
        __builtin_unreachable();
    }
    timed(op, registers, hardware, run);
}

// Any ALU operation with no condition and no pc, such as CMP.
[[gnu::flatten]] void process_data(MicroOp* op, uint32_t* registers, Hardware& hardware,
                                   BlockRun& run) {
    data_processing(op->decoded->instruction, run.task.cpu);
    dispatch(op + 1, registers, hardware, run);
}

[[gnu::noinline]] void time_fetch(MicroOp* op, uint32_t* registers, Hardware& hardware,
                                  BlockRun& run) {
    const uint64_t start = run.origin + op->start;
    if (rarely(run.origin + hardware.caches.longest_fetch() > run.latest_origin)) {
        run.ended_at = start;
        run.end_pc = run.task.pc = op->pc;
        return;
    }
    run.origin += hardware.caches.fetch(op->home, op->pc, start).stall;
    dispatch(op + 1, registers, hardware, run);
}

void fetch(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run) {
    if (rarely(!hardware.caches.cache(CacheId::Icache).holds(*op->quiet_line))) {
        return time_fetch(op, registers, hardware, run);
    }
    dispatch(op + 1, registers, hardware, run);
}

template <bool kIsImmediate>
COLDCACHE_INLINE uint32_t second_operand(const MicroOp& op, const uint32_t* registers) {
    return kIsImmediate ? op.bits : rotate_right(registers[op.rm], op.rotation) & op.bits;
}

template <Plain kOperation, bool kIsImmediate>
void calculate(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run) {
    const uint32_t operand = second_operand<kIsImmediate>(*op, registers);
    registers[op->rd] = plain_result(kOperation, registers[op->rn], operand);
    dispatch(op + 1, registers, hardware, run);
}

[[gnu::noinline]] void time_load(MicroOp* op, uint32_t* registers, Hardware& hardware,
                                 BlockRun& run, uint32_t address) {
    const Home home = hardware.load_shortcuts[address].home();
    const Access access = hardware.caches.load(home, address, run.origin + op->start);
    run.task.pc = op->pc + 4;
    go_on_at(run.origin + op[1].start + access.stall, op, registers, hardware, run);
}

template <typename Value, bool kIsImmediate>
void load(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run) {
    const uint32_t address = registers[op->rn] + second_operand<kIsImmediate>(*op, registers);
    const LoadShortcut& known = hardware.load_shortcuts[address];
    if (rarely(!known.covers<Value>(address))) {
        return timed_plain(op, registers, hardware, run);
    }
    registers[op->rd] = known.read<Value>(address);
    if (!rarely(!hardware.hits_quietly(known))) {
        ++hardware.counts[Count::DcacheAccesses];
    } else if (known.cache == CacheId::Minicache &&
               hardware.caches.cache(CacheId::Minicache).hits(*known.line)) {
        ++hardware.counts[Count::MinicacheAccesses];
        op->home.cache = CacheId::Minicache;
    } else {
        return time_load(op, registers, hardware, run, address);
    }
    dispatch(op + 1, registers, hardware, run);
}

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
        return timed_plain;
    }
}

Handler general(Kind kind) {
    switch (kind) {
    case Kind::Branch:
        return timed_kind<Kind::Branch>;
    case Kind::TransferMultiple:
        return timed_kind<Kind::TransferMultiple>;
    default:
        return timed;
    }
}

} // namespace

Handler fetch_handler() {
    return fetch;
}

Handler choose_handler(const Decoded& decoded, bool is_timed) {
    const Instruction& in = decoded.instruction;
    const Plain plain = decoded.plain.operation;
    if (plain == Plain::No) {
        const bool is_simple =
            in.kind == Kind::DataProcessing && in.passes == kAlways && !names_pc(in);
        return is_simple && !is_timed ? process_data : general(in.kind);
    }
    if (is_timed) {
        return timed_plain;
    }
    return in.rm == kNoRegister ? untimed<true>(plain) : untimed<false>(plain);
}

} // namespace coldcache
