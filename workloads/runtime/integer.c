/* Integer operations that compilers call, above all at -Os, where ARMv4 has no instruction. */
#include <stdint.h>

#define WEAK __attribute__((weak))

/* At -O2, which builds this file, a 64-bit shift or product is inline code. */
WEAK uint64_t __aeabi_llsl(uint64_t value, int count) {
    return value << count;
}

WEAK uint64_t __aeabi_llsr(uint64_t value, int count) {
    return value >> count;
}

WEAK int64_t __aeabi_lasr(int64_t value, int count) {
    return value >> count;
}

WEAK uint64_t __aeabi_lmul(uint64_t left, uint64_t right) {
    return left * right;
}

WEAK uint32_t __bswapsi2(uint32_t value) {
    return __builtin_bswap32(value);
}

WEAK uint64_t __bswapdi2(uint64_t value) {
    return __builtin_bswap64(value);
}

WEAK int __popcountsi2(uint32_t value) {
    value -= value >> 1 & 0x55555555;
    value = (value & 0x33333333) + (value >> 2 & 0x33333333);
    value = (value + (value >> 4)) & 0x0F0F0F0F;
    value += value >> 8;
    return (int)((value + (value >> 16)) & 0x3F);
}

WEAK int __clzsi2(uint32_t value) {
    for (int shift = 1; shift < 32; shift *= 2) {
        value |= value >> shift;
    }
    return __popcountsi2(~value);
}

WEAK int __ctzsi2(uint32_t value) {
    return __popcountsi2(~value & (value - 1));
}

/* The quotient comes back in r0 and r1, and the remainder in r2 and r3, as a vector does. */
typedef uint64_t __attribute__((vector_size(16))) division;

WEAK division __aeabi_uldivmod(uint64_t dividend, uint64_t divisor) {
    uint64_t remainder = 0;
    for (int bit = 0; bit < 64; bit++) {
        const int overflows = (int)(remainder >> 63);
        remainder = remainder << 1 | dividend >> 63;
        dividend <<= 1;
        if (overflows || remainder >= divisor) {
            remainder -= divisor;
            dividend |= 1;
        }
    }
    return (division){dividend, remainder};
}

WEAK division __aeabi_ldivmod(int64_t dividend, int64_t divisor) {
    const uint64_t top = dividend < 0 ? -(uint64_t)dividend : (uint64_t)dividend;
    const uint64_t bottom = divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor;
    const division result = __aeabi_uldivmod(top, bottom);
    return (division){(dividend < 0) != (divisor < 0) ? -result[0] : result[0],
                      dividend < 0 ? -result[1] : result[1]};
}
