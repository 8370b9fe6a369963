// Each piece here does what its namesake in core/handlers.cpp does.
#include "host/translate.hpp"

#include "host/x86_64.hpp"

namespace coldcache {
namespace {

using namespace x86_64;

#if defined(__x86_64__) && defined(__linux__)
constexpr bool kIsHostSupported = true;
#else
constexpr bool kIsHostSupported = false;
#endif

// A Handler's arguments stay where the System V ABI puts them: the operation in rdi, which is free
// until a jump, and these two.
constexpr Register kRegisters = rsi;
constexpr Register kHardware = rdx;
// The clocks of the instruction cache and the main data cache, which stamps move on.
constexpr Register kCodeClock = r10;
constexpr Register kDataClock = r11;
constexpr At kLastUsed{r8, offsetof(Line, last_used)};

// The way from host code that may have stamped lines to a handler.
void leave(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run, uint64_t code_clock,
           uint64_t data_clock) {
    run.origin += hardware.caches.count_stamps(code_clock, data_clock);
    op->own_handler(op, registers, hardware, run);
}

bool has_host_code(const MicroOp& op) {
    return op.is_fetch() || (op.untimed != Plain::No && op.untimed != Plain::StoreWord &&
                             op.untimed != Plain::StoreByte);
}

class Translator {
  public:
    Translator(Hardware& hardware, bool stamps) : hardware_(hardware), stamps_(stamps) {}

    void enter() {
        if (stamps_) {
            out.op(Op::Mov, kCodeClock, clock(CacheId::Icache, &Clock::now), Size::Qword);
            out.op(Op::Mov, kDataClock, clock(CacheId::Dcache, &Clock::now), Size::Qword);
        }
    }

    void jump_to_handler(MicroOp& op, bool follows_access) {
        out.set(rdi, &op);
        if (stamps_ && follows_access) {
            out.op(Op::Mov, r8, kCodeClock, Size::Qword);
            out.op(Op::Mov, r9, kDataClock, Size::Qword);
            out.set(rax, &leave);
        } else {
            out.set(rax, op.own_handler);
        }
        out.jump_to(rax);
    }

    // Falls through to the next operation, or jumps back to `slow_path` having changed nothing.
    void fast_path(const MicroOp& op, size_t slow_path) {
        if (op.is_fetch()) {
            return fetch(op, slow_path);
        }
        switch (op.untimed) {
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
        default:
            return load(op, op.untimed == Plain::LoadWord ? 4 : 1, slow_path);
        }
    }

    Assembler out;

  private:
    using Clock = Cache::Clock;

    static At guest(uint8_t number) { return {kRegisters, ptrdiff_t{4} * number}; }

    template <typename Member>
    At field(Register base, const Member* of_hardware) const {
        const auto* const start = reinterpret_cast<const char*>(&hardware_);
        return {base, reinterpret_cast<const char*>(of_hardware) - start};
    }

    At clock(CacheId id, uint64_t Clock::* time) const {
        return field(kHardware, &(hardware_.caches.cache(id).clock().*time));
    }

    // A hit on the line in r8, or a stamp. Which it is depends on the guest's data, so the host
    // would often mispredict a branch on it.
    void access(CacheId id, size_t slow_path) {
        const At flushed_at = clock(id, &Clock::flushed_at);
        out.op(Op::Mov, r9, kLastUsed, Size::Qword);
        out.op(Op::Cmp, r9, stamps_ ? clock(id, &Clock::stampable_from) : flushed_at, Size::Qword);
        out.jump_back_if(Condition::Below, slow_path);
        if (stamps_) {
            const Register now = id == CacheId::Icache ? kCodeClock : kDataClock;
            out.op(Op::Cmp, r9, flushed_at, Size::Qword);
            out.move_if_below(r9, now);
            out.increment_if_below(now);
            out.store(kLastUsed, r9, Size::Qword);
        }
    }

    void fetch(const MicroOp& op, size_t slow_path) {
        out.set(r8, op.quiet_line);
        access(CacheId::Icache, slow_path);
    }

    void second_operand(const MicroOp& op) {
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

    void calculate(const MicroOp& op, Op operation) {
        second_operand(op);
        if (op.untimed == Plain::Bic) {
            out.invert(rax);
        } else if (op.untimed == Plain::Sub) {
            out.negate(rax);
        }
        out.op(operation, rax, guest(op.rn));
        out.store(guest(op.rd), rax);
    }

    void load(const MicroOp& op, uint32_t size, size_t slow_path) {
        constexpr uint32_t kSpanBytes = LoadShortcut::kSpanBytes;
        static_assert(sizeof(LoadShortcut) == kSpanBytes, "an address's bits give the offset");
        const LoadShortcut& first = hardware_.load_shortcuts[0];
        second_operand(op);
        out.op(Op::Add, rax, guest(op.rn));
        out.op(Op::Mov, rdi, rax);
        out.mask(rdi, (LoadShortcuts::kEntries - 1) * kSpanBytes);
        out.op(Op::Add, rdi, kHardware, Size::Qword);

        out.op(Op::Mov, r8, rax); // covers
        out.mask(r8, ~(kSpanBytes - size));
        out.op(Op::Cmp, r8, field(rdi, &first.start));
        out.jump_back_if(Condition::NotEqual, slow_path);

        out.op(Op::Mov, r8, field(rdi, &first.quiet_line), Size::Qword);
        access(CacheId::Dcache, slow_path);

        out.mask(rax, kSpanBytes - 1); // read
        out.op(Op::Add, rax, field(rdi, &first.bytes), Size::Qword);
        if (size == 1) {
            out.load_byte(rax, At{rax});
        } else {
            out.op(Op::Mov, rax, At{rax});
        }
        out.store(guest(op.rd), rax);
        out.increment(field(kHardware, &hardware_.counts[Count::DcacheAccesses]));
    }

    Hardware& hardware_;
    bool stamps_;
};

} // namespace

ExecutableMemory translate(std::vector<MicroOp>& ops, Hardware& hardware, bool stamps) {
    if (!kIsHostSupported) {
        return nullptr;
    }
    Translator translator(hardware, stamps);
    const std::vector<uint8_t>& code = translator.out.code;
    const auto starts_run = [&](size_t index) {
        return index == 0 || !has_host_code(ops[index - 1]);
    };
    std::vector<bool> follows_access(ops.size());
    std::vector<size_t> slow_paths;
    for (size_t index = 0; index < ops.size(); ++index) {
        follows_access[index] =
            !starts_run(index) && (follows_access[index - 1] || may_stamp(ops[index - 1]));
        slow_paths.push_back(code.size());
        translator.jump_to_handler(ops[index], follows_access[index]);
    }
    std::vector<size_t> entries;
    for (size_t index = 0; index < ops.size(); ++index) {
        entries.push_back(code.size());
        if (!has_host_code(ops[index])) {
            translator.jump_to_handler(ops[index], follows_access[index]);
            continue;
        }
        if (starts_run(index)) {
            translator.enter();
        }
        translator.fast_path(ops[index], slow_paths[index]);
    }
    // A slow path comes back in the middle of a run.
    for (size_t index = 0; index < ops.size(); ++index) {
        if (stamps && !starts_run(index)) {
            const size_t fast_path = std::exchange(entries[index], code.size());
            translator.enter();
            translator.out.jump_back(fast_path);
        }
    }
    ExecutableMemory memory = make_executable(code);
    for (size_t index = 0; memory != nullptr && index < ops.size(); ++index) {
        if (has_host_code(ops[index])) {
            ops[index].handler = reinterpret_cast<Handler>(memory.get() + entries[index]);
        }
    }
    return memory;
}

} // namespace coldcache
