/* Between IEEE 754's formats and a Number. Denormals count as zeros, and NaNs as infinities. */
#pragma once

#include "branch_on.h"
#include "number.h"

typedef struct {
    int width;
    int precision; /* with the leading bit, which is not stored */
    int32_t bias;
} Format;

static const Format FLOAT = {32, 24, 127};
static const Format DOUBLE = {64, 53, 1023};

INLINE void branch_on_wide(uint64_t operand) {
    branch_on((uint32_t)(operand ^ operand >> 32));
}

INLINE Number unpacked(uint64_t bits, Format format) {
    branch_on_wide(bits);
    const bool is_negative = bits >> (format.width - 1);
    const int32_t infinite = 2 * format.bias + 1;
    const int32_t field = (int32_t)(bits >> (format.precision - 1)) & infinite;
    if (field == 0 || field == infinite) {
        return power_of_two(field == 0 ? ZERO_EXPONENT : INFINITE_EXPONENT, is_negative);
    }
    return (Number){bits << (64 - format.precision) | TOP_BIT, field - format.bias, is_negative};
}

/* Rounds to the nearest, and a tie to even. What would then be a denormal is zero. */
INLINE uint64_t packed(Number x, Format format) {
    const uint64_t sign = (uint64_t)x.is_negative << (format.width - 1);
    const uint64_t least_normal = 1ULL << (format.precision - 1);
    const int32_t infinite = 2 * format.bias + 1;
    const int32_t field = x.exponent + format.bias;
    if (field >= infinite) {
        return sign | (uint64_t)infinite << (format.precision - 1);
    }
    if (field <= 0) {
        const bool rounds_up = field == 0 && ~x.digits >> (64 - format.precision) == 0;
        return sign | (rounds_up ? least_normal : 0);
    }
    const uint64_t kept = x.digits >> (64 - format.precision);
    const bool rounds_up = (x.digits << format.precision | (kept & 1)) > TOP_BIT;
    /* The leading bit, and any carry out of the digits, add to the exponent. */
    return sign | (((uint64_t)(field - 1) << (format.precision - 1)) + kept + rounds_up);
}
