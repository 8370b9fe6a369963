// A value type (see isa/word.hpp) that computes nothing, but notes each operation in a list.
// Running an instruction's meaning on these is how host code is made.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "host/x86_64.hpp"
#include "isa/word.hpp"

namespace coldcache {

struct Node;
using Nodes = std::vector<Node>;

// A constant, or the result of a node.
struct Expression {
    Expression(uint32_t constant = 0) : value(constant) {}
    Expression(Nodes& nodes, const Node& node);

    [[nodiscard]] bool is_constant() const { return nodes == nullptr; }
    [[nodiscard]] bool is(uint32_t constant) const { return is_constant() && value == constant; }
    [[nodiscard]] bool is_same(const Expression& other) const {
        return nodes == other.nodes && value == other.value;
    }
    [[nodiscard]] Node node() const;

    Nodes* nodes = nullptr;
    uint32_t value; // the constant, or the node's place
};

struct Node {
    // clang-format off
    enum Kind : uint8_t {
        kConstant, kUnsupported,
        kField,                    // the word that is `detail` bytes into the task
        kAnd, kOr, kXor, kAdd, kSub, kMultiply,
        kMultiplyHigh,             // signed if `detail` is 1
        kShift,                    // by b modulo 32; `detail` is a ShiftOp
        kSelect,                   // b if a, else c
        kAfterAdd, kAfterSub,      // whether the x86 condition `detail` holds after that on a and b
        // The rest have effects.
        kLoad, kStore,             // of `detail` bytes, at a. A store's value is b
        kRequireAlignment,         // of a, to `detail` bytes
        kTrace,                    // a goes into the word `detail` of the block's record
        kSetField,                 // to a
        kTest,                     // sets the host's zero flag by a
    };
    // clang-format on

    Kind kind;
    Expression a = 0U, b = 0U, c = 0U;
    uint64_t detail = 0;
};

inline Expression::Expression(Nodes& nodes, const Node& node) : nodes(&nodes), value(nodes.size()) {
    nodes.push_back(node);
}

inline Node Expression::node() const {
    return is_constant() ? Node{Node::kConstant} : (*nodes)[value];
}

// `folded` is the result if a and b are both constants.
inline Expression combine(Node::Kind kind, Expression a, Expression b, uint32_t folded,
                          uint64_t detail = 0) {
    Nodes* const nodes = a.is_constant() ? b.nodes : a.nodes;
    return nodes == nullptr ? Expression(folded) : Expression(*nodes, {kind, a, b, {}, detail});
}

inline Expression commute(Node::Kind kind, Expression a, Expression b, uint32_t folded,
                          uint32_t identity) {
    if (a.is_constant()) {
        std::swap(a, b);
    }
    if (const Node inner = a.node(); b.is_constant() && inner.kind == kind &&
                                     inner.b.is_constant() &&
                                     (kind == Node::kAdd || kind == Node::kXor)) {
        b = kind == Node::kAdd ? inner.b.value + b.value : inner.b.value ^ b.value;
        a = inner.a;
    }
    return b.is(identity) ? a : combine(kind, a, b, folded);
}

// clang-format off
inline Expression operator&(Expression a, Expression b) {
    return commute(Node::kAnd, a, b, a.value & b.value, ~0U);
}
inline Expression operator|(Expression a, Expression b) {
    return commute(Node::kOr, a, b, a.value | b.value, 0);
}
inline Expression operator^(Expression a, Expression b) {
    return commute(Node::kXor, a, b, a.value ^ b.value, 0);
}
inline Expression operator+(Expression a, Expression b) {
    return commute(Node::kAdd, a, b, a.value + b.value, 0);
}
inline Expression operator*(Expression a, Expression b) {
    return commute(Node::kMultiply, a, b, a.value * b.value, 1);
}
inline Expression operator~(Expression a) { return a ^ ~0U; }
// clang-format on

inline Expression operator-(Expression a, Expression b) {
    return b.is_constant() ? a + -b.value : combine(Node::kSub, a, b, 0);
}

inline Expression select(Expression truth, Expression a, Expression b) {
    if (truth.is_constant()) {
        return truth.value != 0 ? a : b;
    }
    return {*truth.nodes, {Node::kSelect, truth, a, b}};
}

inline Expression after(Node::Kind kind, Expression a, Expression b, x86_64::If condition,
                        uint32_t folded) {
    return combine(kind, a, b, folded, static_cast<uint64_t>(condition));
}

// A compare then needs one subtraction for all four flags.
inline Expression compare_with_zero(Expression value, x86_64::If condition, uint32_t folded) {
    const Node made = value.node();
    return made.kind == Node::kSub ? after(Node::kAfterSub, made.a, made.b, condition, 0)
                                   : after(Node::kAfterSub, value, 0U, condition, folded);
}

inline Expression is_zero(Expression a) {
    return compare_with_zero(a, x86_64::If::Equal, is_zero(a.value));
}

inline Expression shift_modulo_32(x86_64::ShiftOp op, Expression a, Expression amount,
                                  uint32_t folded) {
    return amount.is(0) ? a : combine(Node::kShift, a, amount, folded, static_cast<uint64_t>(op));
}

inline Expression is_below_32(Expression amount) {
    return after(Node::kAfterSub, amount, 32U, x86_64::If::Below, amount.value < 32 ? 1 : 0);
}

inline Expression shift_left(Expression a, Expression amount) {
    const uint32_t folded = shift_left(a.value, amount.value);
    return select(is_below_32(amount), shift_modulo_32(x86_64::ShiftOp::Shl, a, amount, folded),
                  0U);
}

inline Expression shift_right(Expression a, Expression amount) {
    if (amount.is(31) && a.node().kind == Node::kSub) {
        return compare_with_zero(a, x86_64::If::Sign, 0);
    }
    const uint32_t folded = shift_right(a.value, amount.value);
    return select(is_below_32(amount), shift_modulo_32(x86_64::ShiftOp::Shr, a, amount, folded),
                  0U);
}

inline Expression shift_right_signed(Expression a, Expression amount) {
    const uint32_t folded = shift_right_signed(a.value, amount.value);
    return shift_modulo_32(x86_64::ShiftOp::Sar, a, select(is_below_32(amount), amount, 31U),
                           folded);
}

inline Expression rotate_right(Expression a, Expression amount) {
    return shift_modulo_32(x86_64::ShiftOp::Ror, a, amount, rotate_right(a.value, amount.value));
}

inline Expression multiply_high(Expression a, Expression b, bool is_signed) {
    const uint32_t folded = multiply_high(a.value, b.value, is_signed);
    return combine(Node::kMultiplyHigh, a, b, folded, is_signed ? 1 : 0);
}

inline Expression leading_zeros(Expression a) {
    return combine(Node::kUnsupported, a, a, leading_zeros(a.value));
}

inline Expression look_up(const std::array<uint8_t, 256>& table, Expression a) {
    return combine(Node::kUnsupported, a, a, look_up(table, a.value));
}

template <typename Function, size_t kCount>
auto on_words(Function function, const std::array<Expression, kCount>& operands) {
    const auto is_constant = [](const Expression& operand) { return operand.is_constant(); };
    const Expression unknown = *std::find_if_not(operands.begin(), operands.end() - 1, is_constant);
    std::array<Expression, std::tuple_size_v<decltype(function(Words<kCount>{}))>> results;
    results.fill(combine(Node::kUnsupported, unknown, unknown, 0));
    return results;
}

// The host has these flags too.
template <>
inline Sum<Expression> add_with_carry(const Expression& a, const Expression& b,
                                      const Expression& carry) {
    using x86_64::If;
    const auto add = [](Expression x, Expression y) -> Sum<Expression> {
        const Sum<uint32_t> folded = add_with_carry(x.value, y.value, 0U);
        return {x + y, after(Node::kAfterAdd, x, y, If::Below, folded.carry),
                after(Node::kAfterAdd, x, y, If::Overflow, folded.overflow)};
    };
    if (carry.is(1)) {
        const bool is_reversed = a.node().kind == Node::kXor && a.node().b.is(~0U);
        const Expression x = is_reversed ? b : a;
        const Expression y = ~(is_reversed ? a : b);
        const Sum<uint32_t> folded = add_with_carry(a.value, b.value, 1U);
        return {combine(Node::kSub, x, y, folded.value),
                after(Node::kAfterSub, x, y, If::NotBelow, folded.carry),
                after(Node::kAfterSub, x, y, If::Overflow, folded.overflow)};
    }
    const Sum<Expression> first = add(a, b);
    if (carry.is(0)) {
        return first;
    }
    const Sum<Expression> second = add(first.value, carry);
    return {second.value, first.carry | second.carry, first.overflow ^ second.overflow};
}

} // namespace coldcache
