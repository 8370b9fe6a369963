/* One form of number, wider than a double, in which all floating point is worked out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

/* `digits` has its top bit set, which stands for 2 to the power `exponent`. Its lowest bit is set
   if any that were dropped below it were, which is enough to round correctly. */
typedef struct {
    uint64_t digits;
    int32_t exponent;
    uint32_t is_negative;
} Number;

#define TOP_BIT (1ULL << 63)

/* Zero and infinity are powers of two, so far out that arithmetic needs few cases for them. Their
   product is infinite, as on the chip. */
enum { ZERO_EXPONENT = -(1 << 14), INFINITE_EXPONENT = 1 << 16 };

INLINE Number power_of_two(int32_t exponent, bool is_negative) {
    return (Number){TOP_BIT, exponent, is_negative};
}

INLINE bool is_zero(Number x) {
    return x.exponent == ZERO_EXPONENT;
}

INLINE bool is_infinite(Number x) {
    return x.exponent == INFINITE_EXPONENT;
}

INLINE bool is_smaller(Number x, Number y) {
    return x.exponent != y.exponent ? x.exponent < y.exponent : x.digits < y.digits;
}

INLINE Number negated(Number x) {
    x.is_negative ^= 1;
    return x;
}

/* The upper half of the product, with its lowest bit set if the lower half is not zero. */
uint64_t upper_product(uint64_t x, uint64_t y);

/* For any count from 0 up, with the lowest bit set if any that was shifted out was. */
uint64_t shifted_down(uint64_t digits, int32_t count);

/* The value `magnitude` times 2 to the power `exponent`. */
Number scaled(uint64_t magnitude, int32_t exponent, bool is_negative);

/* The magnitude of x, rounded towards minus infinity, or `limit` if that is less. */
uint64_t floor_magnitude(Number x, uint64_t limit);

Number sum(Number x, Number y);
Number product(Number x, Number y);

/* From here on, `bits` is the precision that the result is needed to, at most 61. A step on the way
   to a result keeps GUARD_BITS more. */
enum { GUARD_BITS = 8 };

Number quotient(Number x, Number y, int bits);
Number square_root(Number x, int bits);

/* The sine of x plus a number of right angles. */
Number sine(Number x, uint32_t right_angles, int bits);
Number exponential(Number x, int bits);
Number logarithm(Number x, int bits);
Number angle_of(Number y, Number x, int bits);
