// The cpu and the bus on which an instruction's meaning becomes a list of nodes.
#pragma once

#include <array>
#include <optional>

#include "core/hardware.hpp"
#include "host/expression.hpp"
#include "isa/addressing.hpp"

namespace coldcache {

class SymbolicCpu {
  public:
    using Value = Expression;

    SymbolicCpu(const Instruction& in, uint32_t pc, uint32_t unread = 0)
        : inputs_(in.reads | in.tests), unread_(unread) {
        values_[kPc] = in.pc_value(pc);
        values_[kNoRegister] = 0U;
    }

    Expression get(uint8_t number) {
        std::optional<Expression>& value = values_[number];
        return value ? *value : value.emplace(add({Node::kField, {}, {}, {}, offset_of(number)}));
    }

    void set(uint8_t number, const Expression& value) {
        const Expression kept = only_if.is(1) ? value : select(only_if, value, get(number));
        if ((unread_ & register_bit(number)) == 0) {
            add({Node::kSetField, kept, {}, {}, offset_of(number)});
        }
        values_[number] = kept;
        has_changed_an_input_ |= (inputs_ & register_bit(number)) != 0 && number != kPc;
    }

    // A page covers no unaligned address, so the handler deals with those.
    Expression load(const Expression& address, uint32_t bytes, Burst /*burst*/, uint32_t /*beat*/) {
        return add({access(Node::kLoad), address, {}, {}, bytes});
    }
    void store(const Expression& address, uint32_t bytes, Burst /*burst*/, uint32_t /*beat*/,
               const Expression& value) {
        add({access(Node::kStore), address, value, {}, bytes});
    }
    void require_alignment(const Expression& address, uint32_t bytes) {
        add({access(Node::kRequireAlignment), address, {}, {}, bytes});
    }
    template <typename... Any>
    void store_if(const Any&... /*ignored*/) {
        is_possible = false;
    }
    void preload(const Expression& /*address*/) { is_possible = false; }
    void refuse(Cause /*cause*/) { is_possible = false; }

    void trace(uint32_t word, const Expression& value) { add({Node::kTrace, value, {}, {}, word}); }

    Expression add(const Node& node) { return {nodes, node}; }

    Nodes nodes;
    Expression only_if = 1U; // without which a register keeps its value
    bool is_possible = true;

  private:
    static uint64_t offset_of(uint8_t number) {
        return number == kPc ? offsetof(Task, pc) : offsetof(Task, cpu) + sizeof(uint32_t) * number;
    }

    // If an access fails, the handler does the whole instruction again.
    Node::Kind access(Node::Kind kind) {
        is_possible = is_possible && !has_changed_an_input_;
        return kind;
    }

    uint32_t inputs_;
    uint32_t unread_;
    bool has_changed_an_input_ = false;
    std::array<std::optional<Expression>, kRegisterCount> values_;
};

} // namespace coldcache
