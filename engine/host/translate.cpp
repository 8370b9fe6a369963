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

class Translator {
  public:
    explicit Translator(Hardware& hardware) : hardware_(hardware) {}

    void jump_to_handler(MicroOp& op) {
        out.set(rdi, &op);
        out.set(rax, op.handler);
        out.jump_to(rax);
    }

    // Falls through to the next operation, or jumps back to `slow_path` having changed nothing.
    void hit_path(MicroOp& op, size_t slow_path) {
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
        case Plain::LoadWord:
            return load(op, 4, slow_path);
        case Plain::LoadByte:
            return load(op, 1, slow_path);
        default:
            return jump_to_handler(op);
        }
    }

    Assembler out;

  private:
    static At guest(uint8_t number) { return {kRegisters, ptrdiff_t{4} * number}; }

    template <typename Member>
    At field(Register base, const Member* of_hardware) const {
        const auto* const start = reinterpret_cast<const char*>(&hardware_);
        return {base, reinterpret_cast<const char*>(of_hardware) - start};
    }

    void fetch(MicroOp& op, size_t slow_path) {
        out.set(rax, &op.line);
        out.op(Op::Mov, rax, At{rax}, Size::Qword);
        out.compare(At{rax, offsetof(Line, number)}, static_cast<int32_t>(op.bits));
        out.jump_back_if_not_equal(slow_path);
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
        out.jump_back_if_not_equal(slow_path);

        out.op(Op::Mov, r8, field(rdi, &first.line), Size::Qword); // only_counts
        out.op(Op::Mov, r9, field(rdi, &first.quiet_number));
        out.op(Op::Cmp, r9, At{r8, offsetof(Line, number)}, Size::Qword);
        out.jump_back_if_not_equal(slow_path);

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
};

} // namespace

ExecutableMemory translate(std::vector<MicroOp>& ops, Hardware& hardware) {
    if (!kIsHostSupported) {
        return nullptr;
    }
    Translator translator(hardware);
    const std::vector<uint8_t>& code = translator.out.code;
    std::vector<size_t> slow_paths;
    for (MicroOp& op : ops) {
        slow_paths.push_back(code.size());
        translator.jump_to_handler(op);
    }
    std::vector<size_t> entries;
    for (size_t index = 0; index < ops.size(); ++index) {
        entries.push_back(code.size());
        translator.hit_path(ops[index], slow_paths[index]);
    }
    ExecutableMemory memory = make_executable(code);
    for (size_t index = 0; memory != nullptr && index < ops.size(); ++index) {
        if (ops[index].is_fetch() || ops[index].untimed != Plain::No) {
            ops[index].handler = reinterpret_cast<Handler>(memory.get() + entries[index]);
        }
    }
    return memory;
}

} // namespace coldcache
