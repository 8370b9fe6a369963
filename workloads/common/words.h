// Arithmetic on 32-bit words, written so that compilers make good ARM code of it.
#pragma once

#include <stdint.h>

// Forced, so that a cipher's state stays in registers under any optimisation level.
#define INLINE static inline __attribute__((always_inline))

// A loop that is laid out flat, so that its index is a constant in each pass.
#define UNROLLED _Pragma("GCC unroll 16")

// A loop that stays a loop: on a cold cache every eight instructions cost a line fill.
#define ROLLED _Pragma("GCC unroll 1")

// Hides from the optimiser how a value was made. It costs no instruction. On a loop's pointer, it
// keeps Clang from spending a second register on an offset.
#define HIDE(variable) __asm__("" : "+r"(variable))

INLINE uint32_t opaque(uint32_t value) {
    HIDE(value);
    return value;
}

// Both rotations use the low five bits of the distance. A constant one is free wherever the result
// is an instruction's second operand.
INLINE uint32_t rotate_right(uint32_t word, uint32_t distance) {
    return word >> (distance & 31) | word << (-distance & 31);
}

INLINE uint32_t rotate_left(uint32_t word, uint32_t distance) {
    return rotate_right(word, -distance);
}

INLINE uint32_t byte_of(uint32_t word, unsigned position) {
    return word >> 8 * position & 0xff;
}

// Both lookups are table[byte_of(word, position)]. A middle byte is masked where it lies and
// shifted by the load, which needs no register for the mask.
INLINE uint32_t look_up_byte(const uint8_t table[256], uint32_t word, unsigned position) {
    if (position == 0 || position == 3) {
        return table[byte_of(word, position)];
    }
    return table[opaque(word & 0xffu << 8 * position) >> 8 * position];
}

INLINE uint32_t look_up(const uint32_t table[256], uint32_t word, unsigned position) {
    if (position == 0 || position == 3) {
        return table[opaque(byte_of(word, position))];
    }
    const uint32_t offset = opaque(word & 0xffu << 8 * position) >> (8 * position - 2);
    return *(const uint32_t*)((const char*)table + offset);
}

// Hides a pointer anew each time that this is reached. For tables that lie end to end: a compiler
// would work out every table's address before the loop, and have no registers to keep them in.
#define REFRESH(pointer) __asm__ volatile("" : "+r"(pointer))
