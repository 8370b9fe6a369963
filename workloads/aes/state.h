// The state as four words that stay in registers, and the arithmetic that all variants share.
#pragma once

#include "aes.h"

typedef struct {
    uint32_t a, b, c, d;
} State;

#define EACH_WORD(function, s)                                                                     \
    ((State){function((s).a), function((s).b), function((s).c), function((s).d)})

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

// No instruction, only a fence: later loads wait until this state is complete. Any earlier, they
// would push it out of its registers.
INLINE State settled(State state) {
    __asm__ volatile("" : "+r"(state.a), "+r"(state.b), "+r"(state.c), "+r"(state.d) : : "memory");
    return state;
}

INLINE State add_round_key(State state, const uint32_t* round_key) {
    state = settled(state);
    return xor_states(state, load_state(round_key));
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
    uint32_t word = look_up_byte(box, w0, 0);
    word |= look_up_byte(box, w1, 1) << 8;
    word |= look_up_byte(box, w2, 2) << 16;
    word |= look_up_byte(box, w3, 3) << 24;
    return word;
}
