// x86-64 code for one micro-operation, for when its accesses hit. To an instruction's meaning it is
// both the cpu and the bus, and each `set` and `load` writes code.
#pragma once

#include "fast/block.hpp"
#include "host/expression.hpp"
#include "host/x86_64.hpp"

namespace coldcache {

class Emitter {
  public:
    using Value = Expression;

    // With `fills_inline`, the code also fills lines while their placement is lazy, at a small cost
    // to each hit.
    Emitter(FastHardware& hardware, bool fills_inline)
        : hardware_(hardware), fills_inline_(fills_inline) {}

    // Comes before the first fast path that a handler leads to.
    void enter();

    void jump_to_handler(MicroOp& op, bool follows_fills);

    // Falls through to the next operation, or jumps back to `slow_path`, where the handler can do
    // the whole operation again. Returns false, and writes nothing, if there is no such code.
    bool fast_path(const MicroOp& op, size_t slow_path);

    [[nodiscard]] Expression get(uint8_t number) const;
    void set(uint8_t number, const Expression& value);
    Expression load(const Expression& address, uint32_t bytes, Unaligned unaligned, uint32_t beat);
    template <typename... Any>
    void store(const Any&... /*arguments*/) {
        is_possible_ = false;
    }
    void preload(const Expression& /*address*/) { is_possible_ = false; }
    void refuse(Cause /*cause*/) { is_possible_ = false; }

    x86_64::Assembler out;
    unsigned most_fills = 0; // that the last fast path may make inline

  private:
    using At = x86_64::At;

    template <typename Member>
    [[nodiscard]] At field(x86_64::Register base, const Member* of_hardware) const {
        const auto* const start = reinterpret_cast<const char*>(&hardware_);
        return {base, reinterpret_cast<const char*>(of_hardware) - start};
    }

    void evaluate(const Expression& value);
    void use_line();

    FastHardware& hardware_;
    bool fills_inline_;

    // Of the fast path that is being written.
    const MicroOp* op_ = nullptr;
    size_t slow_path_ = 0;
    bool is_possible_ = false;
    uint32_t written_ = 0; // a bit for each register
    uint8_t loads_ = 0;
    uint32_t load_in_rax_ = 0; // its number, counting from 1
};

} // namespace coldcache
