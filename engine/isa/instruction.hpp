// An instruction after decoding. It does not depend on its address or on how it was encoded.
#pragma once

#include <cstdint>

#include "support/fault.hpp"

namespace coldcache {

enum class Isa : uint8_t { Armv4, Armv4t, Armv5te };

struct Features {
    Isa isa = Isa::Armv4;
    bool aes_instructions = false;
};

constexpr uint8_t kSp = 13;
constexpr uint8_t kLr = 14;
constexpr uint8_t kPc = 15;
constexpr uint8_t kNoRegister = 16; // reads as zero

constexpr uint16_t kAlways = 0xFFFF;

enum class Kind : uint8_t {
    Refused,
    DataProcessing,   // rd = rn `opcode` operand
    Transfer,         // rd to or from [rn +/- operand]
    TransferMultiple, // `registers`, which are `immediate` bytes, to or from [rn]
    Swap,             // rd = [rn], [rn] = rm
    Preload,          // touch [rn +/- operand]
    Branch,           // to pc + immediate
    BranchExchange,   // to rm
    Multiply,         // rd, or rd_high:rd, = rm * rs + the accumulator, rn or rd_high:rd
    MultiplyHalves,   // the same, on the signed parts of rm and rs
    Saturate,         // rd = rm +/- rn, or twice rn
    CountLeadingZeros,
    ReadStatus,
    WriteStatus,   // the flags from operand, if `sets_flags`
    AesSubstitute, // see aes_instructions.hpp
    AesMix,
};

// In the order of their encoding.
enum class Opcode : uint8_t {
    And,
    Eor,
    Sub,
    Rsb,
    Add,
    Adc,
    Sbc,
    Rsc,
    Tst,
    Teq,
    Cmp,
    Cmn,
    Orr,
    Mov,
    Bic,
    Mvn
};
enum class Shift : uint8_t { Lsl, Lsr, Asr, Ror, Rrx };

enum class Width : uint8_t { Word, Byte, Halfword, SignedByte, SignedHalfword, Doubleword };
enum class Part : uint8_t { Bottom, Top, Whole };

// A register that the instruction does not use is kNoRegister.
struct Instruction {
    Kind kind = Kind::Refused;
    Cause refusal = Cause::Undefined;
    uint16_t passes = kAlways; // bit NZCV says whether the condition holds under those flags

    uint8_t rd = kNoRegister;
    uint8_t rd_high = kNoRegister;
    uint8_t rn = kNoRegister;

    // The operand is `immediate`, which was rotated by `amount`, or else rm, which is shifted by
    // rs or by `amount`.
    uint8_t rm = kNoRegister;
    uint8_t rs = kNoRegister;
    Shift shift = Shift::Lsl;
    uint8_t amount = 0;
    Opcode opcode = Opcode::And;
    uint32_t immediate = 0;

    uint16_t registers = 0;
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

inline bool names_pc(const Instruction& in) {
    return in.rd == kPc || in.rd_high == kPc || in.rn == kPc || in.rm == kPc || in.rs == kPc;
}

} // namespace coldcache
