// The state as four words that stay in registers, and the arithmetic that all variants share.
#pragma once

#include "aes.h"

typedef struct {
    uint32_t a, b, c, d;
} State;

#define EACH_WORD(function, s)                                                                     \
    ((State){function((s).a), function((s).b), function((s).c), function((s).d)})

// Hides from the optimiser how a value was made. It costs no instruction.
#define HIDE(variable) __asm__("" : "+r"(variable))

INLINE uint32_t opaque(uint32_t value) {
    HIDE(value);
    return value;
}

INLINE State load_state(const uint32_t* words) {
    return (State){words[0], words[1], words[2], words[3]};
}

INLINE void store_state(uint32_t* words, State state) {
    words[0] = state.a;
    words[1] = state.b;
    words[2] = state.c;
    words[3] = state.d;
}

INLINE State xor_states(State x, State y) {
    return (State){x.a ^ y.a, x.b ^ y.b, x.c ^ y.c, x.d ^ y.d};
}

INLINE State add_round_key(State state, const uint32_t* round_key) {
    // No instruction, only a fence: loading the key any earlier pushes the state out of registers.
    __asm__ volatile("" : "+r"(state.a), "+r"(state.b), "+r"(state.c), "+r"(state.d) : : "memory");
    return xor_states(state, load_state(round_key));
}

INLINE uint32_t byte_of(uint32_t word, unsigned index) {
    return (word >> 8 * index) & 0xff;
}

// Free on ARM wherever the result is an instruction's second operand.
INLINE uint32_t rotate_right(uint32_t word, unsigned bits) {
    return word >> bits | word << (-bits & 31);
}

INLINE uint32_t rotate_left(uint32_t word, unsigned bits) {
    return rotate_right(word, -bits & 31);
}

// Exchanges the bits of `low` under `mask` with the bits of `high` that lie `distance` above them.
INLINE void swap_bits(uint32_t* high, uint32_t* low, uint32_t mask, unsigned distance) {
    uint32_t difference = (*low ^ *high >> distance) & mask;
    *low ^= difference;
    *high ^= difference << distance;
}

// Four bytes times {02} in GF(2^8), in five instructions. Left to itself a compiler makes the
// reduction `carries * 0x1b`, and may put the secret where the multiplier ends early.
INLINE uint32_t xtime(uint32_t bytes) {
    uint32_t carries = (bytes >> 7) & 0x01010101;
    uint32_t times_3 = opaque(carries | carries << 1);
    uint32_t reduction = opaque(times_3 | times_3 << 3);
    return opaque(reduction ^ opaque(bytes ^ carries << 7) << 1);
}

// Byte i of the result is the substitute of byte i of the i-th word.
INLINE uint32_t substitute(const uint8_t* box, uint32_t w0, uint32_t w1, uint32_t w2, uint32_t w3) {
    uint32_t word = box[byte_of(w0, 0)];
    word |= (uint32_t)box[byte_of(w1, 1)] << 8;
    word |= (uint32_t)box[byte_of(w2, 2)] << 16;
    word |= (uint32_t)box[byte_of(w3, 3)] << 24;
    return word;
}
