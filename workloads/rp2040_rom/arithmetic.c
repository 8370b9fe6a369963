/* The operations that are rounded correctly. The chip has no NaN, and gives an infinity for one. */
#include "number.h"

/* The core keeps only the low word of a product. */
INLINE uint64_t wide_product(uint32_t x, uint32_t y) {
    uint32_t low = (x & 0xffff) * (y & 0xffff);
    __asm__("" : "+l"(low)); /* or the compiler sees what this is, and calls its library */
    const uint32_t middle = (x >> 16) * (y & 0xffff) + (low >> 16);
    const uint32_t other = (x & 0xffff) * (y >> 16) + (middle & 0xffff);
    const uint32_t high = (x >> 16) * (y >> 16) + (middle >> 16) + (other >> 16);
    const uint32_t word = x * y;
    return (uint64_t)high << 32 | word;
}

uint64_t upper_product(uint64_t x, uint64_t y) {
    const uint64_t high = wide_product(x >> 32, y >> 32);
    if ((uint32_t)(x | y) == 0) {
        return high;
    }
    const uint64_t low = wide_product(x, y);
    const uint64_t middle = wide_product(x >> 32, y) + (low >> 32);
    const uint64_t other = wide_product(x, y >> 32) + (uint32_t)middle;
    return (high + (middle >> 32) + (other >> 32)) | ((uint32_t)(low | other) != 0);
}

uint64_t shifted_down(uint64_t digits, int32_t count) {
    if (count >= 64) {
        return digits != 0;
    }
    if (count >= 32) {
        digits = digits >> 32 | ((uint32_t)digits != 0);
        count -= 32;
    }
    if (count == 0) {
        return digits;
    }
    const uint32_t high = digits >> 32;
    const uint32_t low = digits;
    const uint32_t kept = high << (32 - count) | low >> count;
    return (uint64_t)(high >> count) << 32 | kept | (low << (32 - count) != 0);
}

Number scaled(uint64_t magnitude, int32_t exponent, bool is_negative) {
    if (magnitude == 0) {
        return power_of_two(ZERO_EXPONENT, false);
    }
    for (; magnitude >> 56 == 0; exponent -= 8) {
        magnitude <<= 8;
    }
    for (; magnitude < TOP_BIT; exponent--) {
        magnitude <<= 1;
    }
    return (Number){magnitude, exponent + 63, is_negative};
}

uint64_t floor_magnitude(Number x, uint64_t limit) {
    if (x.exponent > 63) {
        return limit;
    }
    uint64_t whole = x.digits;
    if (x.exponent < 63) {
        const uint64_t halves = shifted_down(x.digits, 62 - x.exponent);
        whole = (halves >> 1) + (halves & x.is_negative);
    }
    return whole < limit ? whole : limit;
}

INLINE Number ordered_sum(Number large, Number small) {
    const uint64_t first = shifted_down(large.digits, 1);
    const uint64_t second = shifted_down(small.digits, large.exponent - small.exponent + 1);
    const uint64_t total = large.is_negative == small.is_negative ? first + second : first - second;
    return scaled(total, large.exponent - 62, large.is_negative);
}

Number sum(Number x, Number y) {
    if (is_infinite(x) && is_infinite(y)) {
        return x.is_negative ? y : x;
    }
    return is_smaller(x, y) ? ordered_sum(y, x) : ordered_sum(x, y);
}

Number product(Number x, Number y) {
    const uint64_t digits = upper_product(x.digits, y.digits);
    return scaled(digits, x.exponent + y.exponent - 62, x.is_negative ^ y.is_negative);
}

Number quotient(Number x, Number y, int bits) {
    const bool is_negative = x.is_negative ^ y.is_negative;
    if (is_infinite(x) || is_zero(y)) {
        return power_of_two(INFINITE_EXPONENT, is_negative);
    }
    const uint64_t divisor = y.digits >> 1;
    uint64_t rest = x.digits >> 1;
    uint64_t digits = 0;
    /* One more for a leading zero, and one to round by. */
    for (int left = bits + 2; left != 0; left--) {
        if (rest >= divisor) {
            rest -= divisor;
            digits++;
        }
        rest <<= 1;
        digits <<= 1;
    }
    return scaled(digits | (rest != 0), x.exponent - y.exponent - bits - 2, is_negative);
}

Number square_root(Number x, int bits) {
    if (x.is_negative) {
        return is_zero(x) ? x : power_of_two(INFINITE_EXPONENT, true);
    }
    uint64_t unread = x.exponent & 1 ? x.digits : x.digits >> 1;
    uint64_t rest = 0;
    uint64_t root = 0;
    for (int left = bits + 1; left != 0; left--) {
        rest = rest << 2 | unread >> 62;
        unread <<= 2;
        root <<= 1;
        if (rest > 2 * root) {
            rest -= 2 * root + 1;
            root++;
        }
    }
    return scaled(root << 1 | (rest != 0), (x.exponent >> 1) - bits - 1, false);
}
