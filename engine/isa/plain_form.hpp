// A fast path for the commonest instructions: those that have no condition, set no flags, write
// back no base and do not use the pc, and whose operand is one rotation and one mask away from a
// register.
#pragma once

#include "isa/transfers.hpp"

namespace coldcache {

enum class Plain : uint8_t {
    No,
    And,
    Eor,
    Sub,
    Add,
    Orr,
    Bic,
    LoadWord,
    LoadByte,
    StoreWord,
    StoreByte
};

struct PlainForm {
    Plain operation = Plain::No;
    uint8_t rotation = 0;
    uint32_t mask = 0;
    uint32_t constant = 0;
};

inline Plain plain_alu_operation(Opcode opcode) {
    switch (opcode) {
    case Opcode::And:
        return Plain::And;
    case Opcode::Eor:
        return Plain::Eor;
    case Opcode::Sub:
        return Plain::Sub;
    case Opcode::Add:
        return Plain::Add;
    case Opcode::Orr:
    case Opcode::Mov: // its rn reads as zero
        return Plain::Orr;
    case Opcode::Bic:
        return Plain::Bic;
    default:
        return Plain::No;
    }
}

inline Plain plain_operation(const Instruction& in) {
    if (in.passes != kAlways || in.sets_flags || in.writes_back || names_pc(in)) {
        return Plain::No;
    }
    if (in.kind == Kind::DataProcessing) {
        return plain_alu_operation(in.opcode);
    }
    if (in.kind == Kind::Transfer && in.width == Width::Word) {
        return in.is_load ? Plain::LoadWord : Plain::StoreWord;
    }
    if (in.kind == Kind::Transfer && in.width == Width::Byte) {
        return in.is_load ? Plain::LoadByte : Plain::StoreByte;
    }
    return Plain::No;
}

inline PlainForm plain_form(const Instruction& in) {
    const Plain operation = plain_operation(in);
    if (in.rm == kNoRegister) {
        return {operation, 0, 0, in.subtracts ? -in.immediate : in.immediate};
    }
    if (in.rs != kNoRegister || in.subtracts || in.shift == Shift::Asr || in.shift == Shift::Rrx) {
        return {};
    }
    const uint8_t rotation = in.shift == Shift::Lsl ? 32 - in.amount : in.amount;
    return {operation, rotation, shift(~0U, in.shift, in.amount, false).value, 0};
}

constexpr uint32_t plain_result(Plain operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case Plain::And:
        return a & b;
    case Plain::Eor:
        return a ^ b;
    case Plain::Sub:
        return a - b;
    case Plain::Orr:
        return a | b;
    case Plain::Bic:
        return a & ~b;
    default:
        return a + b;
    }
}

template <typename Bus>
COLDCACHE_INLINE void execute_plain(const PlainForm& form, const Instruction& in, Registers& cpu,
                                    Bus& bus) {
    const uint32_t a = cpu.r[in.rn];
    const uint32_t b = (rotate_right(cpu.r[in.rm], form.rotation) & form.mask) | form.constant;
    uint32_t& rd = cpu.r[in.rd];
    switch (form.operation) {
    case Plain::LoadWord:
        rd = load_word(bus, a + b);
        break;
    case Plain::LoadByte:
        rd = bus.template load<uint8_t>(a + b);
        break;
    case Plain::StoreWord:
        bus.template store<uint32_t>(word_address(bus, a + b), rd);
        break;
    case Plain::StoreByte:
        bus.template store<uint8_t>(a + b, rd);
        break;
    default:
        rd = plain_result(form.operation, a, b);
    }
}

} // namespace coldcache
