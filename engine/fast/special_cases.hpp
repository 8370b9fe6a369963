// The commonest instructions get code of their own, which the compiler makes from the one meaning.
// A case's `narrow` sets some fields to constants, so that every test of those folds away. It is
// used for the instructions that it leaves unchanged, and so it cannot change a result.
#pragma once

#include "isa/operations.hpp"

namespace coldcache {

template <typename AnyOperationType>
struct AnyForm {
    using Operation = AnyOperationType;

    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is never given a temporary
    COLDCACHE_INLINE static const Instruction& narrow(const Instruction& in) { return in; }
};

// No condition, flags, write-back, shift by a register or write to the pc.
COLDCACHE_INLINE Instruction simplest(Instruction in, TimingClass timing) {
    in.timing = timing;
    in.condition = Condition::Always;
    in.next_state = NextState::Exchanges;
    in.sets_flags = in.writes_back = false;
    in.rs = kNoRegister;
    in.writes &= ~(1U << kPc);
    return in;
}

template <Opcode kOpcode, bool kSetsFlags = false>
struct SimpleAlu {
    using Operation = DataProcessing;

    COLDCACHE_INLINE static Instruction narrow(const Instruction& original) {
        Instruction in = simplest(original, TimingClass::Alu);
        in.opcode = kOpcode;
        in.sets_flags = kSetsFlags;
        return in;
    }
};

template <TimingClass kTiming, Width kWidth>
struct SimpleTransfer {
    using Operation = Transfer;

    COLDCACHE_INLINE static Instruction narrow(const Instruction& original) {
        Instruction in = simplest(original, kTiming);
        in.is_load = kTiming == TimingClass::Load;
        in.is_pre_indexed = true;
        in.width = kWidth;
        in.shift = Shift::Lsl;
        return in;
    }
};

struct RelativeBranch {
    using Operation = Branch;

    COLDCACHE_INLINE static Instruction narrow(Instruction in) {
        in.timing = TimingClass::Branch;
        in.rm = kNoRegister;
        in.next_state = NextState::Exchanges;
        in.writes |= 1U << kPc;
        return in;
    }
};

// The first that fits is used.
using SpecialCases = TypeList<
    SimpleAlu<Opcode::Eor>, SimpleAlu<Opcode::And>, SimpleAlu<Opcode::Mov>, SimpleAlu<Opcode::Add>,
    SimpleAlu<Opcode::Orr>, SimpleAlu<Opcode::Sub>, SimpleAlu<Opcode::Sub, true>,
    SimpleAlu<Opcode::Cmp, true>, SimpleTransfer<TimingClass::Load, Width::Word>,
    SimpleTransfer<TimingClass::Load, Width::Byte>, SimpleTransfer<TimingClass::Store, Width::Word>,
    AnyForm<DataProcessing>, AnyForm<Transfer>, RelativeBranch, AnyForm<TransferMultiple>,
    AnyForm<Multiply>, AnyForm<FloatArithmetic>, AnyForm<AnyOperation>>;

// Its place in SpecialCases.
uint8_t special_case_of(const Instruction& in);

} // namespace coldcache
