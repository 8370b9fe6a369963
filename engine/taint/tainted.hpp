// A word as a value type for isa/word.hpp, with what is known of it in every other run that has
// taken the same path. Each rule may claim too much to vary, and never too little.
#pragma once

#include "isa/word.hpp"

namespace coldcache {

struct Tainted {
    Tainted(uint32_t word = 0) noexcept
        : value(word), low(word), high(word) {} // NOLINT: as a word converts

    // Each of the bounds and the bits narrows the other.
    Tainted(uint32_t word, uint32_t varying, uint32_t secret_bits, uint32_t least = 0,
            uint32_t most = ~0U)
        : value(word), low(std::max(least, word & ~varying)), high(std::min(most, word | varying)) {
        varies = varying & shift_right(~0U, leading_zeros(low ^ high));
        secret = secret_bits & varies;
    }

    [[nodiscard]] uint32_t may_be_one() const { return value | varies; }

    uint32_t value;      // in this run
    uint32_t varies = 0; // bits that another secret or public input may change
    uint32_t secret = 0; // those of them that the secret alone may change
    uint32_t low, high;  // unsigned, and included
};

// Any bit of the result may depend on any bit of an operand.
inline Tainted opaque(uint32_t value, uint32_t varies, uint32_t operands_secret, uint32_t low = 0,
                      uint32_t high = ~0U) {
    return {value, varies, operands_secret != 0 ? ~0U : 0, low, high};
}

inline Tainted operator~(const Tainted& a) {
    return {~a.value, a.varies, a.secret, ~a.high, ~a.low};
}

inline Tainted operator&(const Tainted& a, const Tainted& b) {
    const uint32_t open = a.may_be_one() & b.may_be_one();
    return {a.value & b.value, (a.varies | b.varies) & open, a.secret | b.secret, 0,
            std::min(a.high, b.high)};
}

inline Tainted operator|(const Tainted& a, const Tainted& b) {
    return ~(~a & ~b);
}

inline Tainted operator^(const Tainted& a, const Tainted& b) {
    return {a.value ^ b.value, a.varies | b.varies, a.secret | b.secret};
}

// A carry varies just where it differs between the least sum and the greatest. It is secret from a
// secret bit up to the next carry that is certain.
inline Tainted operator+(const Tainted& a, const Tainted& b) {
    const uint32_t varying = a.varies | b.varies;
    if (varying == 0) {
        return a.value + b.value;
    }
    const auto carries = [](uint32_t x, uint32_t y) { return (x + y) ^ x ^ y; };
    const uint32_t unsure =
        carries(a.value & ~a.varies, b.value & ~b.varies) ^ carries(a.may_be_one(), b.may_be_one());
    const uint32_t seeds = (a.secret | b.secret) << 1 & unsure;
    const uint32_t secret = a.secret | b.secret | ((((seeds + unsure) ^ unsure) | seeds) & unsure);
    const uint64_t low = uint64_t{a.low} + b.low;
    const uint64_t high = uint64_t{a.high} + b.high;
    if (low >> 32 != high >> 32) {
        return {a.value + b.value, varying | unsure, secret};
    }
    return {a.value + b.value, varying | unsure, secret, static_cast<uint32_t>(low),
            static_cast<uint32_t>(high)};
}

inline Tainted operator-(const Tainted& a, const Tainted& b) {
    return ~(~a + b);
}

inline Tainted operator*(const Tainted& a, const Tainted& b) {
    // The bits from the lowest that a term of the product could change.
    const auto from = [](uint32_t bits, const Tainted& other) -> uint32_t {
        const uint32_t lowest = (bits & -bits) * (other.may_be_one() & -other.may_be_one());
        return -lowest;
    };
    const uint32_t varies = from(a.varies, b) | from(b.varies, a);
    const uint32_t secret = from(a.secret, b) | from(b.secret, a);
    if ((uint64_t{a.high} * b.high) >> 32 != 0) {
        return {a.value * b.value, varies, secret};
    }
    return {a.value * b.value, varies, secret, a.low * b.low, a.high * b.high};
}

inline Tainted multiply_high(const Tainted& a, const Tainted& b, bool is_signed) {
    const uint32_t value = multiply_high(a.value, b.value, is_signed);
    if ((a.varies | b.varies) == 0) {
        return value;
    }
    if (is_signed && bit(a.high | b.high, 31)) {
        return opaque(value, ~0U, a.secret | b.secret);
    }
    return opaque(value, ~0U, a.secret | b.secret, multiply_high(a.low, b.low, false),
                  multiply_high(a.high, b.high, false));
}

// `move` shifts or rotates a word.
template <typename Move>
Tainted moved(const Tainted& a, const Tainted& amount, Move move) {
    const uint32_t value = move(a.value, amount.value);
    if (amount.varies == 0) {
        return amount.value == 0
                   ? a
                   : Tainted(value, move(a.varies, amount.value), move(a.secret, amount.value));
    }
    constexpr uint32_t kMostAmounts = 64;
    const bool are_many = amount.high - amount.low > kMostAmounts;
    uint32_t varies = are_many && a.high != 0 ? ~0U : 0;
    for (uint32_t more = 0; !are_many && more <= amount.high - amount.low; ++more) {
        varies |= move(a.varies, amount.low + more) | (move(a.value, amount.low + more) ^ value);
    }
    return opaque(value, varies, a.secret | amount.secret);
}

inline Tainted shift_left(const Tainted& a, const Tainted& amount) {
    const Tainted bits = moved(a, amount, [](uint32_t x, uint32_t n) { return shift_left(x, n); });
    if (amount.varies != 0 || amount.value >= std::min(leading_zeros(a.high) + 1, 32U)) {
        return bits;
    }
    return {bits.value, bits.varies, bits.secret, a.low << amount.value, a.high << amount.value};
}

inline Tainted shift_right(const Tainted& a, const Tainted& amount) {
    const Tainted bits = moved(a, amount, [](uint32_t x, uint32_t n) { return shift_right(x, n); });
    return {bits.value, bits.varies, bits.secret, shift_right(a.low, amount.high),
            shift_right(a.high, amount.low)};
}

inline Tainted shift_right_signed(const Tainted& a, const Tainted& amount) {
    return moved(a, amount, [](uint32_t x, uint32_t n) { return shift_right_signed(x, n); });
}

inline Tainted rotate_right(const Tainted& a, const Tainted& amount) {
    return moved(a, amount, [](uint32_t x, uint32_t n) { return rotate_right(x, n); });
}

inline Tainted is_zero(const Tainted& a) {
    return opaque(is_zero(a.value), a.low == 0 && a.high != 0 ? 1 : 0, a.secret);
}

inline Tainted select(const Tainted& truth, const Tainted& a, const Tainted& b) {
    const Tainted& chosen = truth.value != 0 ? a : b;
    if (truth.varies == 0) {
        return chosen;
    }
    return {chosen.value, a.varies | b.varies | (a.value ^ b.value),
            truth.secret != 0 ? ~0U : a.secret | b.secret, std::min(a.low, b.low),
            std::max(a.high, b.high)};
}

inline Tainted leading_zeros(const Tainted& a) {
    return opaque(leading_zeros(a.value), ~0U, a.secret, leading_zeros(a.high),
                  leading_zeros(a.low));
}

inline Tainted look_up(const std::array<uint8_t, 256>& table, const Tainted& index) {
    return opaque(look_up(table, index.value), (index.varies & 0xFFU) != 0 ? 0xFF : 0,
                  index.secret & 0xFFU);
}

template <typename Function, size_t kCount>
auto on_words(Function function, const std::array<Tainted, kCount>& operands) {
    Words<kCount> words{};
    uint32_t varies = 0;
    uint32_t secret = 0;
    for (size_t index = 0; index < kCount; ++index) {
        words[index] = operands[index].value;
        varies |= operands[index].varies;
        secret |= operands[index].secret;
    }
    const auto found = function(words);
    std::array<Tainted, std::tuple_size_v<decltype(found)>> results;
    for (size_t index = 0; index < results.size(); ++index) {
        results[index] = opaque(found[index], varies != 0 ? ~0U : 0, secret);
    }
    return results;
}

} // namespace coldcache
