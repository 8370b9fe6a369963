// An instruction after decoding. It does not depend on its address or on how it was encoded.
#pragma once

#include <array>
#include <cstdint>

#include "isa/features.hpp"

namespace coldcache {

constexpr uint8_t kSp = 13;
constexpr uint8_t kLr = 14;
constexpr uint8_t kPc = 15;
constexpr uint8_t kNoRegister = 16; // reads as zero

// Each flag counts as a register that holds 0 or 1.
constexpr uint8_t kNegative = 17;
constexpr uint8_t kZero = 18;
constexpr uint8_t kCarry = 19;
constexpr uint8_t kOverflow = 20;
constexpr uint8_t kSaturated = 21;
constexpr uint8_t kGreaterOrEqual = 22; // a byte of ones for each of the four GE flags
constexpr uint8_t kFloatStatus = 23;
constexpr uint8_t kThreadPointer = 24;
constexpr uint8_t kExclusive = 25; // the address that LDREX has marked, inverted
// M-profile's special registers.
constexpr uint8_t kPrimask = 26;
constexpr uint8_t kBasepri = 27;
constexpr uint8_t kFaultmask = 28;
constexpr uint8_t kControl = 29;    // with IPSR above it
constexpr uint8_t kOtherSp = 30;    // whichever of MSP and PSP is not in use
constexpr uint8_t kFirstFloat = 31; // s0. Each double is two of these, the low word first
constexpr uint8_t kRegisterCount = kFirstFloat + 64;

constexpr uint32_t kExceptionShift = 8;

constexpr uint32_t exception_number(uint32_t control) {
    return control >> kExceptionShift;
}

// In a set of registers, one bit stands for all the floating-point ones.
constexpr uint32_t register_bit(uint8_t number) {
    return 1U << (number < kFirstFloat ? number : kFirstFloat);
}

// These three are in the order of their encoding. The last two conditions test rn.
// clang-format off
enum class Condition : uint8_t {
    Eq, Ne, Cs, Cc, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le, Always, Zero = 16, NonZero
};
enum class Opcode : uint8_t {
    And, Eor, Sub, Rsb, Add, Adc, Sbc, Rsc, Tst, Teq, Cmp, Cmn, Orr, Mov, Bic, Mvn, Orn
};
inline constexpr std::array kOpcodeNames = {
    "and", "eor", "sub", "rsb", "add", "adc", "sbc", "rsc", "tst", "teq", "cmp", "cmn", "orr", "mov",
    "bic", "mvn", "orn"
};
// clang-format on
enum class Shift : uint8_t { Lsl, Lsr, Asr, Ror, Rrx };

enum class Width : uint8_t { Word, Byte, Halfword, SignedByte, SignedHalfword, Doubleword };
enum class Part : uint8_t { Bottom, Top, Whole };

// The state that follows a write to the pc. One that exchanges goes by the target's bit 0.
enum class NextState : uint8_t { Exchanges, Thumb, Arm };

// Instructions of one class have one row in a core's timing table.
enum class TimingClass : uint8_t {
    Alu,
    ShiftByRegister,
    Load,
    Store,
    LoadMultiple,
    StoreMultiple,
    Swap,
    Preload,
    Multiply, // its time may depend on rm and rs
    MultiplyHalves,
    Divide, // and this one's on rn and rm
    Aes,
    Branch, // to a fixed address
    Hint,
    IfThen,
    System, // special registers and barriers
    Float,
    FloatMultiplyAdd,
    FloatDivide,
};

// A register that the instruction does not use is kNoRegister.
struct Instruction {
    [[nodiscard]] constexpr bool is_thumb() const { return pc_offset == 4; }

    // What it reads as the pc, when it is at `pc`.
    [[nodiscard]] constexpr uint32_t pc_value(uint32_t pc) const {
        return (pc + pc_offset) & (aligns_pc ? ~3U : ~1U);
    }

    // Sets of registers. The decoder finds these and `accesses` by running the operation.
    uint32_t tests = 0; // what its condition depends on
    uint32_t reads = 0; // if the condition holds, as are the next two
    uint32_t writes = 0;
    uint8_t accesses = 0;

    uint8_t operation = 0; // its number; see operations.hpp
    uint8_t form = 0;      // of an operation that has several
    uint8_t length = 0;    // in bytes
    uint8_t pc_offset = 0; // how far past its own address the pc reads
    uint8_t next_it = 0;   // the IT state of the instruction after it
    TimingClass timing = TimingClass::Alu;
    Condition condition = Condition::Always;
    NextState next_state = NextState::Exchanges;
    Needs lacks = Needs::Armv4; // why it is refused

    uint8_t rd = kNoRegister;
    uint8_t rd_high = kNoRegister;
    uint8_t rn = kNoRegister;

    // The operand is `immediate`, which was rotated by `amount`, or else rm, which is shifted by
    // rs or by `amount`.
    uint8_t rm = kNoRegister;
    uint8_t rs = kNoRegister;
    Shift shift = Shift::Lsl;
    uint32_t immediate = 0;
    uint16_t registers = 0;
    uint8_t amount = 0;
    uint8_t stored_pc_extra = 0; // how much further on the pc reads when it is stored
    uint8_t alignment = 0;       // that the first address needs, where that is more than its size

    // Floating-point registers, or else a special register in fd.
    uint8_t fd = kNoRegister;
    uint8_t fn = kNoRegister;
    uint8_t fm = kNoRegister;

    // Of a bit field, a lane or a saturated number.
    uint8_t lowest_bit = 0;
    uint8_t bit_count = 0;

    Opcode opcode = Opcode::And;
    Width width = Width::Word;
    Part rm_part = Part::Whole;
    Part rs_part = Part::Whole;

    bool sets_flags = false;
    bool is_load = false;
    bool is_pre_indexed = false;
    bool subtracts = false;
    bool writes_back = false;
    bool links = false;
    bool is_signed = false;
    bool accumulates = false;
    bool doubles = false;
    bool aligns_pc = false;
};

} // namespace coldcache
