/* The entries that the two tables have in common. The file that includes this defines the unsigned
   type `Real` that holds a number, its `FORMAT`, and `ENTRY`, which makes a routine's name. */
#pragma once

#include "formats.h"

#define BITS (FORMAT.precision)
#define OUTLINE static __attribute__((noinline))

OUTLINE Number unpack(Real x) {
    return unpacked(x, FORMAT);
}

OUTLINE Real pack(Number x) {
    return packed(x, FORMAT);
}

Real ENTRY(add)(Real x, Real y) {
    return pack(sum(unpack(x), unpack(y)));
}

Real ENTRY(subtract)(Real x, Real y) {
    return pack(sum(unpack(x), negated(unpack(y))));
}

Real ENTRY(multiply)(Real x, Real y) {
    return pack(product(unpack(x), unpack(y)));
}

/* Unlike a product, a quotient on the chip never rounds up to the least normal number. */
Real ENTRY(divide)(Real x, Real y) {
    const Number result = quotient(unpack(x), unpack(y), BITS);
    const bool is_tiny = result.exponent <= -FORMAT.bias;
    return pack(is_tiny ? power_of_two(ZERO_EXPONENT, result.is_negative) : result);
}

Real ENTRY(sqrt)(Real x) {
    return pack(square_root(unpack(x), BITS));
}

/* An integer in the same order as the number. */
static int64_t rank(Real x) {
    branch_on_wide(x);
    const int64_t magnitude = (int64_t)(x << 1 >> 1);
    return x >> (FORMAT.width - 1) ? -magnitude : magnitude;
}

int ENTRY(order_unflushed)(Real x, Real y) {
    const int64_t left = rank(x);
    const int64_t right = rank(y);
    return (left > right) - (left < right);
}

int ENTRY(order)(Real x, Real y) {
    return ENTRY(order_unflushed)(pack(unpack(x)), pack(unpack(y)));
}

/* Conversions to integers round towards minus infinity, and stop at the ends of the type's range.
   `point` is the number of bits after the binary point. */
OUTLINE uint64_t to_integer(Real bits, int32_t point, uint64_t lowest, uint64_t highest) {
    Number x = unpack(bits);
    branch_on(point);
    if (is_zero(x)) {
        return 0;
    }
    x.exponent += point;
    return x.is_negative ? -floor_magnitude(x, -lowest) : floor_magnitude(x, highest);
}

OUTLINE Real from_integer(uint64_t value, int32_t point, bool is_negative) {
    branch_on_wide(value);
    branch_on(point);
    return pack(scaled(is_negative ? -value : value, -point, is_negative));
}

#define CONVERSIONS(integer, fixed, Type, lowest, highest)                                         \
    Type ENTRY(to_##fixed)(Real x, int32_t point) {                                                \
        return (Type)to_integer(x, point, lowest, highest);                                        \
    }                                                                                              \
    Type ENTRY(to_##integer)(Real x) {                                                             \
        return ENTRY(to_##fixed)(x, 0);                                                            \
    }                                                                                              \
    Real ENTRY(from_##fixed)(Type value, int32_t point) {                                          \
        return from_integer(value, point, value < 0);                                              \
    }                                                                                              \
    Real ENTRY(from_##integer)(Type value) {                                                       \
        return ENTRY(from_##fixed)(value, 0);                                                      \
    }

CONVERSIONS(int, fixed, int32_t, INT32_MIN, INT32_MAX)
CONVERSIONS(uint, ufixed, uint32_t, 0, UINT32_MAX)
CONVERSIONS(int64, fixed64, int64_t, INT64_MIN, INT64_MAX)
CONVERSIONS(uint64, ufixed64, uint64_t, 0, UINT64_MAX)

Real ENTRY(sin)(Real x) {
    return pack(sine(unpack(x), 0, BITS));
}

Real ENTRY(cos)(Real x) {
    return pack(sine(unpack(x), 1, BITS));
}

Real ENTRY(tan)(Real x) {
    const Number angle = unpack(x);
    return pack(quotient(sine(angle, 0, BITS), sine(angle, 1, BITS), BITS + GUARD_BITS));
}

/* A vector, unlike a struct, is returned in registers. */
typedef Real __attribute__((vector_size(2 * sizeof(Real)))) Pair;

Pair ENTRY(sincos)(Real x) {
    return (Pair){ENTRY(sin)(x), ENTRY(cos)(x)};
}

Real ENTRY(atan2)(Real y, Real x) {
    return pack(angle_of(unpack(y), unpack(x), BITS));
}

Real ENTRY(exp)(Real x) {
    return pack(exponential(unpack(x), BITS));
}

Real ENTRY(log)(Real x) {
    return pack(logarithm(unpack(x), BITS));
}
