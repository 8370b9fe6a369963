#include "host/emitter.hpp"

namespace coldcache {

using namespace x86_64;

namespace {

// A Handler's arguments stay where the System V ABI puts them: the operation in rdi, which is free
// until a jump, and these two.
constexpr Register kRegisters = rsi;
constexpr Register kHardware = rdx;
// The clocks of the instruction cache and the main data cache, which stamps move on.
constexpr Register kCodeClock = r10;
constexpr Register kDataClock = r11;
// While an address is in rax:
constexpr Register kShortcut = rdi; // as far beyond the hardware as it is beyond the first one
constexpr Register kLine = r8;
constexpr Register kStamp = r9;
constexpr At kLastUsed{kLine, offsetof(Line, last_used)};

At guest(uint8_t number) {
    return {kRegisters, ptrdiff_t{4} * number};
}

// The way from host code that may have stamped lines to a handler.
void leave(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run, uint64_t code_clock,
           uint64_t data_clock) {
    run.origin += hardware.caches.count_stamps(code_clock, data_clock);
    op->own_handler(op, registers, hardware, run);
}

// The base must outlast every word but the last, so that the handler can start again.
bool is_simple_ldm(const Instruction& in) {
    if (in.kind != Kind::TransferMultiple || !in.is_load || in.passes != kAlways || names_pc(in)) {
        return false;
    }
    return !bit(in.registers, in.rn) || (in.rn == highest_one(in.registers) && !in.writes_back);
}

} // namespace

bool has_host_code(const MicroOp& op) {
    if (op.is_fetch()) {
        return true;
    }
    if (op.is_timed) {
        return false;
    }
    const Plain plain = op.decoded->plain.operation;
    return plain == Plain::No ? is_simple_ldm(op.decoded->instruction)
                              : plain != Plain::StoreWord && plain != Plain::StoreByte;
}

unsigned most_stamps(const MicroOp& op) {
    if (op.is_fetch()) {
        return 1;
    }
    const Instruction& in = op.decoded->instruction;
    return has_host_code(op) && in.is_load ? std::max(1U, count_ones(in.registers)) : 0;
}

void Emitter::enter() {
    if (stamps_) {
        out.op(Op::Mov, kCodeClock, clock(CacheId::Icache, &Clock::now), Size::Qword);
        out.op(Op::Mov, kDataClock, clock(CacheId::Dcache, &Clock::now), Size::Qword);
    }
}

void Emitter::jump_to_handler(MicroOp& op, bool follows_stamps) {
    out.set(rdi, &op);
    if (stamps_ && follows_stamps) {
        out.op(Op::Mov, r8, kCodeClock, Size::Qword);
        out.op(Op::Mov, r9, kDataClock, Size::Qword);
        out.set(rax, &leave);
    } else {
        out.set(rax, op.own_handler);
    }
    out.jump_to(rax);
}

void Emitter::fast_path(const MicroOp& op, size_t slow_path) {
    slow_path_ = slow_path;
    if (op.is_fetch()) {
        out.set(kLine, op.quiet_line);
        return access(CacheId::Icache);
    }
    switch (op.decoded->plain.operation) {
    case Plain::And:
    case Plain::Bic:
        return calculate(op, Op::And);
    case Plain::Eor:
        return calculate(op, Op::Xor);
    case Plain::Add:
    case Plain::Sub:
        return calculate(op, Op::Add);
    case Plain::Orr:
        return calculate(op, Op::Or);
    case Plain::LoadWord:
        return load(op, 4);
    case Plain::LoadByte:
        return load(op, 1);
    default:
        return load_multiple(op.decoded->instruction);
    }
}

At Emitter::clock(CacheId id, uint64_t Clock::* time) const {
    return field(kHardware, &(hardware_.caches.cache(id).clock().*time));
}

At Emitter::accesses(CacheId id) const {
    return field(kHardware, &hardware_.caches.accesses(id));
}

void Emitter::second_operand(const MicroOp& op) {
    if (op.rm == kNoRegister) {
        return out.set(rax, op.bits);
    }
    out.op(Op::Mov, rax, guest(op.rm));
    if (op.rotation % 32 != 0) {
        out.rotate_right(rax, op.rotation);
    }
    if (op.bits != ~0U) {
        out.mask(rax, op.bits);
    }
}

void Emitter::calculate(const MicroOp& op, Op operation) {
    second_operand(op);
    if (op.decoded->plain.operation == Plain::Bic) {
        out.invert(rax);
    } else if (op.decoded->plain.operation == Plain::Sub) {
        out.negate(rax);
    }
    out.op(operation, rax, guest(op.rn));
    out.store(guest(op.rd), rax);
}

void Emitter::load(const MicroOp& op, uint32_t size) {
    const CacheId id = op.home.cache == CacheId::Minicache ? CacheId::Minicache : CacheId::Dcache;
    second_operand(op);
    out.op(Op::Add, rax, guest(op.rn));
    read(op.rd, size, id);
    out.add(accesses(id), 1);
}

// If the handler starts again, what was stamped is a hit to it, and nothing has been counted twice.
void Emitter::load_multiple(const Instruction& in) {
    uint32_t offset = first_word_offset(in);
    for (uint32_t list = in.registers; list != 0; list &= list - 1, offset += 4) {
        out.set(rax, offset);
        out.op(Op::Add, rax, guest(in.rn));
        read(lowest_one(list), 4, CacheId::Dcache);
    }
    out.add(accesses(CacheId::Dcache), static_cast<int8_t>(count_ones(in.registers)));
    if (in.writes_back) {
        out.set(rax, new_base_offset(in));
        out.op(Op::Add, rax, guest(in.rn));
        out.store(guest(in.rn), rax);
    }
}

// From the address in rax.
void Emitter::read(uint8_t destination, uint32_t size, CacheId id) {
    constexpr uint32_t kSpanBytes = LoadShortcut::kSpanBytes;
    static_assert(sizeof(LoadShortcut) == kSpanBytes, "an address's bits give the offset");
    const LoadShortcut& first = hardware_.load_shortcuts[0];
    out.op(Op::Mov, kShortcut, rax);
    out.mask(kShortcut, (LoadShortcuts::kEntries - 1) * kSpanBytes);
    out.op(Op::Add, kShortcut, kHardware, Size::Qword);

    out.op(Op::Mov, r8, rax); // covers
    out.mask(r8, ~(kSpanBytes - size));
    out.op(Op::Cmp, r8, field(kShortcut, &first.start));
    out.jump_back_if(Condition::NotEqual, slow_path_);

    if (id == CacheId::Minicache) {
        hit_minicache();
    } else {
        out.op(Op::Mov, kLine, field(kShortcut, &first.quiet_line), Size::Qword);
        access(id);
    }

    out.mask(rax, kSpanBytes - 1);
    out.op(Op::Add, rax, field(kShortcut, &first.bytes), Size::Qword);
    if (size == 1) {
        out.load_byte(rax, At{rax});
    } else {
        out.op(Op::Mov, rax, At{rax});
    }
    out.store(guest(destination), rax);
}

void Emitter::require_stamp(At earliest) {
    out.op(Op::Mov, kStamp, kLastUsed, Size::Qword);
    out.op(Op::Cmp, kStamp, earliest, Size::Qword);
    out.jump_back_if(Condition::Below, slow_path_);
}

// A hit or a stamp. Which it is depends on the guest's data, so the host would often mispredict a
// branch on it.
void Emitter::access(CacheId id) {
    const At flushed_at = clock(id, &Clock::flushed_at);
    if (!stamps_) {
        return require_stamp(flushed_at);
    }
    const Register now = id == CacheId::Icache ? kCodeClock : kDataClock;
    require_stamp(clock(id, &Clock::stampable_from));
    out.op(Op::Cmp, kStamp, flushed_at, Size::Qword);
    out.move_if_below(kStamp, now);
    out.increment_if_below(now);
    out.store(kLastUsed, kStamp, Size::Qword);
}

// No line there is ever Line::kLocked.
void Emitter::hit_minicache() {
    constexpr CacheId kId = CacheId::Minicache;
    const LoadShortcut& first = hardware_.load_shortcuts[0];
    out.compare(field(kShortcut, &first.cache), static_cast<uint8_t>(kId));
    out.jump_back_if(Condition::NotEqual, slow_path_);
    out.op(Op::Mov, kLine, field(kShortcut, &first.line), Size::Qword);
    require_stamp(clock(kId, &Clock::flushed_at));
    if (hardware_.config.caches.minicache.policy.reads_last_used) {
        out.op(Op::Mov, kStamp, clock(kId, &Clock::now), Size::Qword);
        out.store(kLastUsed, kStamp, Size::Qword);
        out.add(clock(kId, &Clock::now), 1);
    }
}

} // namespace coldcache
