// From one instruction's nodes to x86-64 code, in their order. Nothing outlives the instruction, so
// each value simply takes a free register until its last use.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "host/expression.hpp"

namespace coldcache::x86_64 {

// As for a Handler's arguments in the System V ABI.
constexpr Register kTask = rsi;
constexpr Register kAhead = rdx;
constexpr Register kRecord = rcx;

class Lowering {
  public:
    // `registers` has a bit for each one that it may use.
    Lowering(Assembler& out, const Nodes& nodes, uint32_t registers)
        : out_(out), nodes_(nodes), free_(registers), last_use_(nodes.size()),
          homes_(nodes.size()) {
        for (size_t place = nodes.size(); place-- > 0;) {
            for (const Expression& used : {nodes[place].a, nodes[place].b, nodes[place].c}) {
                if (is_needed(place) && !used.is_constant()) {
                    last_use_[used.value] = std::max(last_use_[used.value], place);
                }
            }
        }
    }

    // `other` writes the code of the nodes that reach beyond the task, and gives any result.
    template <typename Other>
    bool run(Other other) {
        for (; place_ < nodes_.size(); ++place_) {
            const Node& node = nodes_[place_];
            if (!is_needed(place_)) {
                continue;
            }
            const bool is_own =
                node.kind < Node::kLoad || node.kind == Node::kSetField || node.kind == Node::kTest;
            const bool keeps_flags = node.kind == Node::kField || node.kind == Node::kSetField ||
                                     node.kind == Node::kAfterAdd || node.kind == Node::kAfterSub;
            flags_ = keeps_flags ? flags_ : std::nullopt;
            homes_[place_] = is_own ? lower(node) : other(node);
            for (const Expression& used : {node.a, node.b, node.c}) {
                held_ |= dies(used) ? mask(home_of(used)) : 0;
            }
            free_ |= std::exchange(held_, 0);
            free_ &= ~mask(homes_[place_]);
        }
        return is_possible_;
    }

    // These are free again after this node, unless they hold its result.
    Register spare() {
        is_possible_ = is_possible_ && free_ != 0;
        const auto taken = static_cast<Register>(is_possible_ ? lowest_one(free_) : 0);
        free_ &= ~(1U << taken);
        held_ |= 1U << taken;
        return taken;
    }

    Register to_read(const Expression& value) {
        const std::optional<Register> home = home_of(value);
        return home ? *home : copy(value);
    }

    Register to_change(const Expression& value) {
        const Node& node = nodes_[place_];
        const int uses =
            int{value.is_same(node.a)} + int{value.is_same(node.b)} + int{value.is_same(node.c)};
        return dies(value) && uses == 1 ? to_read(value) : copy(value);
    }

    [[nodiscard]] Operand operand(const Expression& value) const {
        if (value.is_constant()) {
            return value.value;
        }
        const std::optional<Register> home = homes_[value.value];
        return home ? Operand(*home) : Operand(field(nodes_[value.value]));
    }

    Operand not_in_memory(const Expression& value) {
        return value.is_constant() ? Operand(value.value) : Operand(to_read(value));
    }

  private:
    [[nodiscard]] bool is_needed(size_t place) const {
        return last_use_[place] != 0 || nodes_[place].kind >= Node::kLoad;
    }

    [[nodiscard]] std::optional<Register> home_of(const Expression& value) const {
        return value.is_constant() ? std::nullopt : homes_[value.value];
    }
    static uint32_t mask(std::optional<Register> home) { return home ? 1U << *home : 0; }

    [[nodiscard]] bool dies(const Expression& value) const {
        return home_of(value) && last_use_[value.value] == place_;
    }

    static At field(const Node& node) { return {kTask, static_cast<ptrdiff_t>(node.detail)}; }

    Register copy(const Expression& value) {
        const Register taken = spare();
        out_.op(Op::Mov, taken, operand(value));
        return taken;
    }

    std::optional<Register> lower(const Node& node) {
        switch (node.kind) {
        case Node::kField:
            return read_field(node);
        case Node::kSetField:
            out_.op(Op::Mov, field(node), not_in_memory(node.a));
            return {};
        case Node::kTest:
            out_.op(Op::Cmp, to_read(node.a), 0U);
            return {};
        case Node::kAnd:
            return binary(Op::And, node);
        case Node::kOr:
            return binary(Op::Or, node);
        case Node::kXor:
            return binary(Op::Xor, node);
        case Node::kAdd:
            flags_ = {Node::kAfterAdd, node.a, node.b};
            return binary(Op::Add, node);
        case Node::kSub:
            flags_ = {Node::kAfterSub, node.a, node.b};
            return binary(Op::Sub, node);
        case Node::kAfterAdd:
        case Node::kAfterSub:
            return condition(node);
        case Node::kMultiply:
        case Node::kMultiplyHigh:
            return product(node);
        case Node::kShift:
            return shifted(node);
        case Node::kSelect:
            return selected(node);
        default:
            is_possible_ = false;
            return rax;
        }
    }

    // It stays in memory, unless it is set before its last use.
    std::optional<Register> read_field(const Node& node) {
        for (size_t later = place_; later < last_use_[place_]; ++later) {
            if (nodes_[later].kind == Node::kSetField && nodes_[later].detail == node.detail) {
                const Register taken = spare();
                out_.op(Op::Mov, taken, field(node));
                return taken;
            }
        }
        return {};
    }

    Register binary(Op op, const Node& node) {
        const bool swaps = op != Op::Sub && dies(node.b) && !dies(node.a);
        const Register result = to_change(swaps ? node.b : node.a);
        out_.op(op, result, operand(swaps ? node.a : node.b));
        return result;
    }

    Register condition(const Node& node) {
        const bool is_known = flags_ && flags_->kind == node.kind && flags_->a.is_same(node.a) &&
                              flags_->b.is_same(node.b);
        const Register result = is_known ? spare() : to_change(node.a);
        if (!is_known) {
            out_.op(node.kind == Node::kAfterAdd ? Op::Add : Op::Cmp, result, operand(node.b));
        }
        flags_ = node;
        out_.set_if(static_cast<If>(node.detail), result);
        return result;
    }

    Register product(const Node& node) {
        const Register result = to_change(node.a);
        const Register factor = node.detail != 0 ? to_change(node.b) : to_read(node.b);
        if (node.detail != 0) {
            out_.op(Op::Movsxd, result, result, Size::Qword);
            out_.op(Op::Movsxd, factor, factor, Size::Qword);
        }
        out_.multiply(result, factor, node.kind == Node::kMultiply ? Size::Dword : Size::Qword);
        if (node.kind == Node::kMultiplyHigh) {
            out_.shift(ShiftOp::Shr, result, 32, Size::Qword);
        }
        return result;
    }

    Register shifted(const Node& node) {
        const auto op = static_cast<ShiftOp>(node.detail);
        const Register result = to_change(node.a);
        if (node.b.is_constant()) {
            out_.shift(op, result, node.b.value % 32);
            return result;
        }
        const Register amount = to_read(node.b);
        out_.op(Op::Xchg, rcx, amount, Size::Qword);
        out_.shift_by_cl(op, result);
        out_.op(Op::Xchg, rcx, amount, Size::Qword);
        return result;
    }

    Register selected(const Node& node) {
        const Register result = to_change(node.c);
        const Operand chosen = node.b.is_constant() ? Operand(copy(node.b)) : operand(node.b);
        if (const Operand truth = operand(node.a); const At* const at = std::get_if<At>(&truth)) {
            out_.op(Op::Cmp, *at, 0U);
        } else {
            out_.op(Op::Cmp, std::get<Register>(truth), 0U);
        }
        out_.move_if(If::NotEqual, result, chosen, Size::Dword);
        return result;
    }

    Assembler& out_;
    const Nodes& nodes_;
    uint32_t free_;
    uint32_t held_ = 0;
    size_t place_ = 0;
    std::vector<size_t> last_use_; // 0 if there is none
    std::vector<std::optional<Register>> homes_;
    std::optional<Node> flags_; // what the host's flags are those of
    bool is_possible_ = true;
};

} // namespace coldcache::x86_64
