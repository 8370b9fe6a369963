// An assembler for the few x86-64 instructions that emitter.hpp needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace coldcache::x86_64 {

enum Register : uint8_t { rax = 0, rdx = 2, rsi = 6, rdi = 7, r8 = 8, r9 = 9, r10 = 10, r11 = 11 };
enum class JumpIf : uint8_t { Below = 0x2, NotEqual = 0x5 };
enum class Size : uint8_t { Dword, Qword };

// The opcodes of the "register, register or memory" forms.
enum class Op : uint8_t { Add = 0x03, Or = 0x0B, And = 0x23, Xor = 0x33, Cmp = 0x3B, Mov = 0x8B };

// The middle field of the "shift by a constant" form.
enum class ShiftOp : uint8_t { Ror = 1, Shl = 4, Shr = 5, Sar = 7 };

struct At {
    Register base;
    ptrdiff_t offset = 0;
};

class Assembler {
  public:
    void op(Op op, Register to, At from, Size size = Size::Dword) {
        with_memory({opcode(op)}, to, from, size);
    }
    void op(Op op, Register to, Register from, Size size = Size::Dword) {
        with_register({opcode(op)}, to, from, size);
    }
    void op(Op op, Register to, uint32_t constant) {
        if (op == Op::Mov) {
            return set(to, constant);
        }
        with_register({0x81}, opcode(op) / 8, to, Size::Dword);
        append(constant);
    }

    // Zero-extended.
    void load(Register to, At from, uint32_t bytes) {
        if (bytes == 4) {
            return op(Op::Mov, to, from);
        }
        with_memory({0x0F, bytes == 1 ? uint8_t{0xB6} : uint8_t{0xB7}}, to, from, Size::Dword);
    }

    void store(At to, Register from, Size size = Size::Dword) {
        with_memory({0x89}, from, to, size);
    }
    void jump_to(Register target) { with_register({0xFF}, 4, target, Size::Dword); }

    void shift(ShiftOp op, Register value, uint8_t amount) {
        with_register({0xC1}, static_cast<unsigned>(op), value, Size::Dword);
        append(amount);
    }

    // Of less than 128.
    void add(At counter, uint8_t amount) {
        with_memory({0x83}, 0, counter, Size::Qword);
        append(amount);
    }

    void compare(At byte, uint8_t constant) {
        with_memory({0x80}, 7, byte, Size::Dword);
        append(constant);
    }

    void move_if_below(Register to, Register from) {
        with_register({0x0F, 0x42}, to, from, Size::Qword);
    }

    void increment_if_below(Register value) {
        with_register({0x83}, 2, value, Size::Qword); // adds the carry and this byte
        append<uint8_t>(0);
    }

    // A 32-bit number or a pointer.
    template <typename Constant>
    void set(Register to, Constant constant) {
        prefix(0, to, std::is_pointer_v<Constant> ? Size::Qword : Size::Dword);
        append<uint8_t>(0xB8 + to % 8);
        append(constant);
    }

    void jump_back(size_t position) {
        append<uint8_t>(0xE9);
        append_distance(position);
    }

    void jump_back_if(JumpIf condition, size_t position) {
        append<uint8_t>(0x0F);
        append<uint8_t>(0x80 + static_cast<uint8_t>(condition));
        append_distance(position);
    }

    std::vector<uint8_t> code;

  private:
    using Opcode = std::initializer_list<uint8_t>;

    static uint8_t opcode(Op op) { return static_cast<uint8_t>(op); }

    template <typename Value>
    void append(Value value) {
        const auto* const bytes = reinterpret_cast<const uint8_t*>(&value);
        code.insert(code.end(), bytes, bytes + sizeof(Value));
    }

    void append_distance(size_t position) {
        append(static_cast<int32_t>(position - (code.size() + sizeof(int32_t))));
    }

    void prefix(unsigned reg, unsigned rm, Size size) {
        if (const unsigned rex = (size == Size::Qword ? 8 : 0) + reg / 8 * 4 + rm / 8; rex != 0) {
            append<uint8_t>(0x40 + rex);
        }
    }

    // `reg` is a register, or more of the opcode.
    void encode(Opcode opcode, unsigned mode, unsigned reg, Register rm, Size size) {
        prefix(reg, rm, size);
        code.insert(code.end(), opcode);
        append<uint8_t>(mode * 64 + reg % 8 * 8 + rm % 8);
    }

    void with_register(Opcode opcode, unsigned reg, Register rm, Size size) {
        encode(opcode, 3, reg, rm, size);
    }

    void with_memory(Opcode opcode, unsigned reg, At at, Size size) {
        if (at.offset == static_cast<int8_t>(at.offset)) {
            encode(opcode, 1, reg, at.base, size);
            append(static_cast<int8_t>(at.offset));
        } else {
            encode(opcode, 2, reg, at.base, size);
            append(static_cast<int32_t>(at.offset));
        }
    }
};

} // namespace coldcache::x86_64
