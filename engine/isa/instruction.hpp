// An instruction after decoding. It does not depend on its address or on how it was encoded.
#pragma once

#include <array>
#include <cstdint>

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
constexpr uint8_t kRegisterCount = 22;

// These three are in the order of their encoding.
// clang-format off
enum class Condition : uint8_t { Eq, Ne, Cs, Cc, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le, Always };
enum class Opcode : uint8_t {
    And, Eor, Sub, Rsb, Add, Adc, Sbc, Rsc, Tst, Teq, Cmp, Cmn, Orr, Mov, Bic, Mvn
};
// clang-format on
inline constexpr std::array kOpcodeNames = {"and", "eor", "sub", "rsb", "add", "adc", "sbc", "rsc",
                                            "tst", "teq", "cmp", "cmn", "orr", "mov", "bic", "mvn"};
enum class Shift : uint8_t { Lsl, Lsr, Asr, Ror, Rrx };

enum class Width : uint8_t { Word, Byte, Halfword, SignedByte, SignedHalfword, Doubleword };
enum class Part : uint8_t { Bottom, Top, Whole };

// What a core must offer to run an encoding. Each architecture has all of those before it.
enum class Needs : uint8_t { Armv4, Armv4t, Armv5te, AesInstructions };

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
    Multiply, // its time depends on rs
    MultiplyHalves,
    Aes,
    Branch, // to a fixed address
};

// A register that the instruction does not use is kNoRegister.
struct Instruction {
    // A bit for each register. The decoder finds these by running the instruction's operation.
    uint32_t tests = 0; // the flags that its condition depends on
    uint32_t reads = 0; // if the condition holds, as is the next
    uint32_t writes = 0;

    uint8_t operation = 0; // its number; see operations.hpp
    uint8_t length = 0;    // in bytes
    uint8_t pc_offset = 0; // how far past its own address the pc reads
    TimingClass timing = TimingClass::Alu;
    Condition condition = Condition::Always;
    Needs lacks = Needs::Armv4; // why it is refused, unless it is undefined on every core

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
    uint16_t stored_pc_extra = 0; // how much further on the pc reads when it is stored
    uint16_t alignment = 0;       // that the first address needs, where that is more than its size
    uint8_t amount = 0;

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
};

} // namespace coldcache
