// A value type (see isa/word.hpp) that computes nothing, but notes how one host register could: a
// first term, and a few more to combine with it in turn. Running an instruction's meaning on these
// is how host code is made. Whatever does not have that shape becomes an empty expression.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "isa/word.hpp"

namespace coldcache {

class Expression {
  public:
    enum class Op : uint8_t { First, And, Or, Xor, Add, Lsl, Lsr, Asr, Ror };
    enum class Source : uint8_t { Constant, Register, Load };

    struct Term {
        Op op;
        Source source;
        uint32_t value; // the constant, or the number of the guest register or of the load
    };

    Expression() = default;
    Expression(uint32_t value, Source source = Source::Constant)
        : terms_{{{Op::First, source, value}}}, size_(1) {}

    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] const Term* begin() const { return terms_.data(); }
    [[nodiscard]] const Term* end() const { return terms_.data() + size_; }

    // clang-format off
    using In = const Expression&;
    friend Expression operator&(In a, In b) { return commute(Op::And, a, b); }
    friend Expression operator|(In a, In b) { return commute(Op::Or, a, b); }
    friend Expression operator^(In a, In b) { return commute(Op::Xor, a, b); }
    friend Expression operator+(In a, In b) { return commute(Op::Add, a, b); }
    friend Expression operator~(In a) { return a ^ ~0U; }
    friend Expression operator-(In a, In b) { return a + (~b + 1U); }
    friend Expression shift_left(In a, In amount) { return shift(Op::Lsl, a, amount); }
    friend Expression shift_right(In a, In amount) { return shift(Op::Lsr, a, amount); }
    friend Expression shift_right_signed(In a, In amount) { return shift(Op::Asr, a, amount); }
    friend Expression rotate_right(In a, In amount) { return shift(Op::Ror, a, amount); }

    friend Expression operator*(In /*a*/, In /*b*/) { return {}; }
    friend Expression is_zero(In /*a*/) { return {}; }
    friend Expression select(In /*truth*/, In /*a*/, In /*b*/) { return {}; }
    friend Expression multiply_high(In /*a*/, In /*b*/, bool /*is_signed*/) { return {}; }
    friend Expression leading_zeros(In /*a*/) { return {}; }
    friend Expression look_up(const std::array<uint8_t, 256>& /*table*/, In /*a*/) { return {}; }
    // clang-format on

  private:
    [[nodiscard]] bool is_constant() const {
        return size_ == 1 && terms_[0].source == Source::Constant;
    }

    static Expression commute(Op op, In a, In b) {
        return b.size_ > 1 || a.is_constant() ? b.then(op, a) : a.then(op, b);
    }

    static Expression shift(Op op, In a, In amount) {
        const bool is_short = amount.is_constant() && amount.terms_[0].value < 32;
        return is_short ? a.then(op, amount) : Expression();
    }

    [[nodiscard]] Expression then(Op op, In other) const {
        const Term next = {op, other.terms_[0].source, other.terms_[0].value};
        if (empty() || other.size_ != 1 || size_ == terms_.size()) {
            return {};
        }
        if (other.is_constant() && next.value == 0 && op != Op::And) {
            return *this;
        }
        Expression longer = *this;
        Term& last = longer.terms_[size_ - 1];
        const bool folds = other.is_constant() && last.source == Source::Constant &&
                           (op == Op::Add || op == Op::Xor) && (size_ == 1 || last.op == op);
        if (folds) {
            last.value = op == Op::Add ? last.value + next.value : last.value ^ next.value;
        } else {
            longer.terms_[longer.size_++] = next;
        }
        return longer;
    }

    std::array<Term, 5> terms_{};
    uint8_t size_ = 0;
};

} // namespace coldcache
