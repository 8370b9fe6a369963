// Encodings that the architecture calls unpredictable are refused where cores really differ.
#include "isa/decode_arm.hpp"

#include <array>
#include <string_view>

#include "support/bits.hpp"

namespace coldcache {
namespace {

uint8_t register_at(uint32_t word, unsigned low) {
    return bits(word, low + 3, low);
}

Instruction of_kind(Kind kind) {
    Instruction in;
    in.kind = kind;
    return in;
}

Instruction refused(Cause cause = Cause::Undefined) {
    Instruction in;
    in.refusal = cause;
    return in;
}

Instruction without_pc(const Instruction& in) {
    return names_pc(in) ? refused() : in;
}

void decode_rotated_immediate(uint32_t word, Instruction& in) {
    in.amount = 2 * bits(word, 11, 8);
    in.immediate = rotate_right(bits(word, 7, 0), in.amount);
}

void decode_shifted_register(uint32_t word, Instruction& in) {
    in.rm = register_at(word, 0);
    in.shift = static_cast<Shift>(bits(word, 6, 5));
    if (bit(word, 4)) {
        in.rs = register_at(word, 8);
        return;
    }
    in.amount = bits(word, 11, 7);
    if (in.amount == 0 && in.shift == Shift::Ror) {
        in.shift = Shift::Rrx;
        in.amount = 1;
    } else if (in.amount == 0 && in.shift != Shift::Lsl) {
        in.amount = 32;
    }
}

Instruction data_processing(uint32_t word) {
    Instruction in = of_kind(Kind::DataProcessing);
    in.opcode = static_cast<Opcode>(bits(word, 24, 21));
    in.sets_flags = bit(word, 20);
    const bool only_compares = in.opcode >= Opcode::Tst && in.opcode <= Opcode::Cmn;
    if (only_compares && !in.sets_flags) {
        return refused();
    }
    if (!only_compares) {
        in.rd = register_at(word, 12);
    }
    if (in.opcode != Opcode::Mov && in.opcode != Opcode::Mvn) {
        in.rn = register_at(word, 16);
    }
    if (bit(word, 25)) {
        decode_rotated_immediate(word, in);
    } else {
        decode_shifted_register(word, in);
    }
    const bool returns_from_exception = in.rd == kPc && in.sets_flags;
    if (returns_from_exception) {
        return refused();
    }
    return in.rs == kNoRegister ? in : without_pc(in);
}

Instruction addressing(uint32_t word, Kind kind) {
    Instruction in = of_kind(kind);
    in.rn = register_at(word, 16);
    in.is_pre_indexed = bit(word, 24);
    in.subtracts = !bit(word, 23);
    in.writes_back = bit(word, 21);
    in.is_load = bit(word, 20);
    return in;
}

Instruction finish_transfer(uint32_t word, Instruction in) {
    in.rd = register_at(word, 12);
    in.writes_back = in.writes_back || !in.is_pre_indexed;
    if (in.width == Width::Doubleword) {
        if (in.rd % 2 != 0 || in.rd == kLr) {
            return refused();
        }
        in.rd_high = in.rd + 1;
    }
    const bool misuses_pc = (in.rn == kPc && in.writes_back) || in.rm == kPc ||
                            (in.rd == kPc && in.width != Width::Word);
    return misuses_pc ? refused() : in;
}

void decode_word_offset(uint32_t word, Instruction& in) {
    if (bit(word, 25)) {
        decode_shifted_register(word, in);
    } else {
        in.immediate = bits(word, 11, 0);
    }
}

Instruction word_or_byte_transfer(uint32_t word) {
    Instruction in = addressing(word, Kind::Transfer);
    in.width = bit(word, 22) ? Width::Byte : Width::Word;
    decode_word_offset(word, in);
    return finish_transfer(word, in);
}

Instruction extra_transfer(uint32_t word, Width width) {
    Instruction in = addressing(word, Kind::Transfer);
    if (in.writes_back && !in.is_pre_indexed) {
        return refused();
    }
    in.width = width;
    if (width == Width::Doubleword) {
        in.is_load = !bit(word, 5);
    }
    if (bit(word, 22)) {
        in.immediate = (bits(word, 11, 8) << 4) | bits(word, 3, 0);
    } else {
        in.rm = register_at(word, 0);
    }
    return finish_transfer(word, in);
}

Instruction halfword_transfer(uint32_t word) {
    return extra_transfer(word, Width::Halfword);
}
Instruction doubleword_transfer(uint32_t word) {
    return extra_transfer(word, Width::Doubleword);
}
Instruction signed_load(uint32_t word) {
    return extra_transfer(word, bit(word, 5) ? Width::SignedHalfword : Width::SignedByte);
}

Instruction preload(uint32_t word) {
    Instruction in = addressing(word, Kind::Preload);
    decode_word_offset(word, in);
    return in.rs == kNoRegister ? in : refused();
}

Instruction transfer_multiple(uint32_t word) {
    Instruction in = addressing(word, Kind::TransferMultiple);
    in.registers = bits(word, 15, 0);
    in.immediate = 4 * count_ones(in.registers);
    return in.registers == 0 ? refused() : without_pc(in);
}

Instruction three_registers(uint32_t word, Kind kind) {
    Instruction in = of_kind(kind);
    in.rn = register_at(word, 16);
    in.rd = register_at(word, 12);
    in.rm = register_at(word, 0);
    return in;
}

Instruction swap(uint32_t word) {
    Instruction in = three_registers(word, Kind::Swap);
    in.width = bit(word, 22) ? Width::Byte : Width::Word;
    return without_pc(in);
}

Instruction saturate(uint32_t word) {
    Instruction in = three_registers(word, Kind::Saturate);
    in.subtracts = bit(word, 21);
    in.doubles = bit(word, 22);
    return without_pc(in);
}

Instruction count_leading_zeros(uint32_t word) {
    Instruction in = three_registers(word, Kind::CountLeadingZeros);
    in.rn = kNoRegister;
    return without_pc(in);
}

Instruction aes_substitute(uint32_t word) {
    Instruction in = three_registers(word, Kind::AesSubstitute);
    in.rm = kNoRegister;
    in.amount = 8 * bits(word, 6, 5);
    return without_pc(in);
}

Instruction aes_mix(uint32_t word) {
    return without_pc(three_registers(word, Kind::AesMix));
}

Instruction product(uint32_t word, Kind kind, bool is_long, bool accumulates) {
    Instruction in = of_kind(kind);
    in.rm = register_at(word, 0);
    in.rs = register_at(word, 8);
    in.accumulates = accumulates;
    in.is_signed = true;
    if (is_long) {
        in.rd = register_at(word, 12);
        in.rd_high = register_at(word, 16);
    } else {
        in.rd = register_at(word, 16);
        in.rn = accumulates ? register_at(word, 12) : kNoRegister;
    }
    return without_pc(in);
}

Instruction multiply(uint32_t word) {
    const bool is_long = bit(word, 23);
    Instruction in = product(word, Kind::Multiply, is_long, bit(word, 21));
    in.is_signed = !is_long || bit(word, 22);
    in.sets_flags = bit(word, 20);
    return in;
}

Instruction multiply_halves(uint32_t word) {
    enum Form : uint8_t { Smla, SmlawOrSmulw, Smlal, Smul };
    const uint32_t form = bits(word, 22, 21);
    const bool accumulates = form == SmlawOrSmulw ? !bit(word, 5) : form != Smul;
    Instruction in = product(word, Kind::MultiplyHalves, form == Smlal, accumulates);
    in.rm_part = form == SmlawOrSmulw ? Part::Whole : static_cast<Part>(bits(word, 5, 5));
    in.rs_part = static_cast<Part>(bits(word, 6, 6));
    return in;
}

Instruction branch(uint32_t word) {
    Instruction in = of_kind(Kind::Branch);
    in.links = bit(word, 24);
    in.immediate = sign_extend(bits(word, 23, 0) << 2, 26);
    return in;
}

Instruction branch_to_thumb(uint32_t word) {
    Instruction in = branch(word);
    in.links = true;
    in.immediate |= (bits(word, 24, 24) << 1) | 1U;
    return in;
}

Instruction branch_exchange(uint32_t word) {
    Instruction in = of_kind(Kind::BranchExchange);
    in.rm = register_at(word, 0);
    in.links = bit(word, 5);
    return in;
}

Instruction read_status(uint32_t word) {
    Instruction in = of_kind(Kind::ReadStatus);
    in.rd = register_at(word, 12);
    return without_pc(in);
}

// User mode can write only the flags field.
Instruction write_status(uint32_t word) {
    Instruction in = of_kind(Kind::WriteStatus);
    in.sets_flags = bit(word, 19);
    if (bit(word, 25)) {
        decode_rotated_immediate(word, in);
    } else {
        in.rm = register_at(word, 0);
    }
    return without_pc(in);
}

Instruction system_call(uint32_t /*word*/) {
    return refused(Cause::SystemCall);
}
Instruction undefined(uint32_t /*word*/) {
    return refused();
}

enum class Needs : uint8_t { Armv4, Armv4t, Armv5te, AesInstructions };

struct Encoding {
    // `pattern` runs from bit 31 to bit 0, and a dot matches either value.
    constexpr Encoding(std::string_view pattern, Instruction (*decode)(uint32_t),
                       Needs needs = Needs::Armv4)
        : decode(decode), needs(needs) {
        for (const char symbol : pattern) {
            if (symbol != ' ') {
                mask = (mask << 1) | (symbol == '.' ? 0U : 1U);
                value = (value << 1) | (symbol == '1' ? 1U : 0U);
            }
        }
    }

    uint32_t mask = 0;
    uint32_t value = 0;
    Instruction (*decode)(uint32_t);
    Needs needs;
};

// The first match wins.
constexpr std::array kEncodings = {
    Encoding("1111 01.1 .101 .... 1111 .... .... ....", preload, Needs::Armv5te),
    Encoding("1111 101. .... .... .... .... .... ....", branch_to_thumb, Needs::Armv5te),
    Encoding("1111 .... .... .... .... .... .... ....", undefined),
    Encoding(".... 0000 00.. .... .... .... 1001 ....", multiply),
    Encoding(".... 0000 1... .... .... .... 1001 ....", multiply),
    Encoding(".... 0001 0.00 .... .... 0000 1001 ....", swap),
    Encoding(".... 000. .... .... .... .... 1001 ....", undefined),
    Encoding(".... 000. .... .... .... .... 1011 ....", halfword_transfer),
    Encoding(".... 000. ...1 .... .... .... 11.1 ....", signed_load),
    Encoding(".... 000. ...0 .... .... .... 11.1 ....", doubleword_transfer, Needs::Armv5te),
    Encoding(".... 0001 0000 1111 .... 0000 0000 0000", read_status),
    Encoding(".... 0001 0010 .... 1111 0000 0000 ....", write_status),
    Encoding(".... 0011 0010 .... 1111 .... .... ....", write_status),
    Encoding(".... 0001 0010 1111 1111 1111 0001 ....", branch_exchange, Needs::Armv4t),
    Encoding(".... 0001 0010 1111 1111 1111 0011 ....", branch_exchange, Needs::Armv5te),
    Encoding(".... 0001 0110 1111 .... 1111 0001 ....", count_leading_zeros, Needs::Armv5te),
    Encoding(".... 0001 0..0 .... .... 0000 0101 ....", saturate, Needs::Armv5te),
    Encoding(".... 0001 0..0 .... .... .... 1..0 ....", multiply_halves, Needs::Armv5te),
    Encoding(".... 00.. .... .... .... .... .... ....", data_processing),
    Encoding(".... 011. .... .... .... .... ...1 ....", undefined),
    Encoding(".... 01.. .... .... .... .... .... ....", word_or_byte_transfer),
    Encoding(".... 100. .0.. .... .... .... .... ....", transfer_multiple),
    Encoding(".... 101. .... .... .... .... .... ....", branch),
    Encoding(".... 1110 0000 .... .... 0111 0..0 ....", aes_substitute, Needs::AesInstructions),
    Encoding(".... 1110 0001 .... .... 0111 0000 ....", aes_mix, Needs::AesInstructions),
    Encoding(".... 1111 .... .... .... .... .... ....", system_call),
};

Instruction decode_if_offered(const Encoding& encoding, uint32_t word, const Features& features) {
    if (encoding.needs == Needs::Armv4t && features.isa < Isa::Armv4t) {
        return refused(Cause::NeedsArmv4t);
    }
    if (encoding.needs == Needs::Armv5te && features.isa < Isa::Armv5te) {
        return refused(Cause::NeedsArmv5te);
    }
    if (encoding.needs == Needs::AesInstructions && !features.aes_instructions) {
        return refused(Cause::NeedsAesInstructions);
    }
    return encoding.decode(word);
}

// Conditions come in pairs, and the odd one is the even one's opposite.
constexpr bool holds(unsigned condition, unsigned nzcv) {
    const bool n = bit(nzcv, 3);
    const bool z = bit(nzcv, 2);
    const bool c = bit(nzcv, 1);
    const bool v = bit(nzcv, 0);
    const std::array even = {z, c, n, v, c && !z, n == v, !z && n == v};
    return condition / 2 >= even.size() || even[condition / 2] != bit(condition, 0);
}

constexpr std::array<uint16_t, 16> kPasses = [] {
    std::array<uint16_t, 16> passes{};
    for (unsigned condition = 0; condition < 16; ++condition) {
        for (unsigned nzcv = 0; nzcv < 16; ++nzcv) {
            passes[condition] |= holds(condition, nzcv) ? 1U << nzcv : 0U;
        }
    }
    return passes;
}();

} // namespace

Instruction decode_arm(uint32_t word, const Features& features) {
    Instruction in = refused();
    for (const Encoding& encoding : kEncodings) {
        if ((word & encoding.mask) == encoding.value) {
            in = decode_if_offered(encoding, word, features);
            break;
        }
    }
    in.passes = kPasses[bits(word, 31, 28)];
    return in;
}

} // namespace coldcache
