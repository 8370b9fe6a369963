/* Counting and reversing bits. The SDK keeps a value in r12 across these, so they call nothing. */
#include "branch_on.h"

static inline __attribute__((always_inline)) uint32_t count_ones(uint32_t bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* This and reverse32 take one path and read no table, as on the chip. */
uint32_t popcount32(uint32_t bits) {
    return count_ones(bits);
}

uint32_t reverse32(uint32_t bits) {
    return __builtin_bitreverse32(bits);
}

uint32_t clz32(uint32_t bits) {
    branch_on(bits);
    for (int width = 1; width < 32; width *= 2) {
        bits |= bits >> width;
    }
    return count_ones(~bits);
}

uint32_t ctz32(uint32_t bits) {
    branch_on(bits);
    return count_ones(~bits & (bits - 1));
}
