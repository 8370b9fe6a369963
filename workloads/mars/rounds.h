#pragma once

#include "mars.h"

#include <stdbool.h>

// The words never move. Instead, round number `turn` finds the specification's D[i] here.
#define D(i) x->word[(turn + (i)) % 4]

INLINE uint32_t s0(uint32_t word, int position) {
    return look_up(mars_sbox, word, position);
}

INLINE uint32_t s1(uint32_t word, int position) {
    return look_up(mars_sbox + 256, word, position);
}

INLINE void forward_mixing_round(Block* x, int turn) {
    D(1) = (D(1) ^ s0(D(0), 0)) + s1(D(0), 1);
    D(2) += s0(D(0), 2);
    D(3) ^= s1(D(0), 3);
    D(0) = rotate_right(D(0), 24) + (turn == 0 ? D(3) : turn == 1 ? D(1) : 0);
}

INLINE void backward_mixing_round(Block* x, int turn) {
    D(0) -= turn == 2 ? D(3) : turn == 3 ? D(1) : 0;
    D(1) ^= s1(D(0), 0);
    D(2) -= s0(D(0), 3);
    D(3) = (D(3) - s1(D(0), 2)) ^ s0(D(0), 1);
    D(0) = rotate_left(D(0), 24);
}

typedef struct {
    uint32_t left, middle, right;
} Expansion;

// The specification's E-function.
INLINE Expansion expand(uint32_t word, const uint32_t key[2]) {
    const uint32_t sum = word + key[0];
    const uint32_t product = rotate_left(word, 13) * key[1];
    const uint32_t once = rotate_left(product, 5);
    const uint32_t twice = rotate_left(product, 10);
    const uint32_t left = rotate_left(mars_sbox[sum % 512] ^ once ^ twice, twice);
    return (Expansion){left, rotate_left(sum, once), twice};
}

// In the core's second half, D[1] and D[3] change roles.
INLINE void core_round(Block* x, int turn, bool swapped, const uint32_t key[2]) {
    const Expansion e = expand(D(0), key);
    D(0) = rotate_left(D(0), 13);
    D(swapped ? 3 : 1) += e.left;
    D(2) += e.middle;
    D(swapped ? 1 : 3) ^= e.right;
}

INLINE void inverse_core_round(Block* x, int turn, bool swapped, const uint32_t key[2]) {
    D(0) = rotate_right(D(0), 13);
    const Expansion e = expand(D(0), key);
    D(swapped ? 3 : 1) -= e.left;
    D(2) -= e.middle;
    D(swapped ? 1 : 3) ^= e.right;
}

INLINE void mix(Block* x, int count, bool forward) {
    ROLLED for (int pass = 0; pass < 2; pass++) {
        UNROLLED for (int turn = 0; turn < 4; turn++) {
            EACH_BLOCK(forward ? forward_mixing_round(&x[b], turn)
                               : backward_mixing_round(&x[b], turn));
        }
    }
}

INLINE void half_core(Block* x, int count, bool swapped, const uint32_t keys[16]) {
    ROLLED for (const uint32_t* key = keys; key != keys + 16; key += 8) {
        HIDE(key);
        UNROLLED for (int turn = 0; turn < 4; turn++) {
            EACH_BLOCK(core_round(&x[b], turn, swapped, key + 2 * turn));
        }
    }
}

INLINE void inverse_half_core(Block* x, int count, bool swapped, const uint32_t keys[16]) {
    ROLLED for (const uint32_t* key = keys + 16; key != keys; key -= 8) {
        HIDE(key);
        UNROLLED for (int turn = 3; turn >= 0; turn--) {
            EACH_BLOCK(inverse_core_round(&x[b], turn, swapped, key - 8 + 2 * turn));
        }
    }
}

INLINE void add_key(Block* to, const Block* from, const uint32_t key[4]) {
    UNROLLED for (int i = 0; i < 4; i++) {
        to->word[i] = from->word[i] + key[i];
    }
}

INLINE void subtract_key(Block* to, const Block* from, const uint32_t key[4]) {
    UNROLLED for (int i = 0; i < 4; i++) {
        to->word[i] = from->word[i] - key[i];
    }
}

INLINE void reverse_words(Block* x) {
    *x = (Block){{x->word[3], x->word[2], x->word[1], x->word[0]}};
}

// On reversed words, each kind of mixing undoes the other.
INLINE void mix_reversed(Block* x, int count, bool forward) {
    EACH_BLOCK(reverse_words(&x[b]));
    mix(x, count, forward);
    EACH_BLOCK(reverse_words(&x[b]));
}

INLINE void encrypt_blocks(const uint32_t* schedule, const Block* input, Block* output, int count) {
    Block x[MOST_BLOCKS];
    EACH_BLOCK(add_key(&x[b], &input[b], schedule));
    mix(x, count, true);
    half_core(x, count, false, schedule + 4);
    half_core(x, count, true, schedule + 20);
    mix(x, count, false);
    EACH_BLOCK(subtract_key(&output[b], &x[b], schedule + 36));
}

INLINE void decrypt_blocks(const uint32_t* schedule, const Block* input, Block* output, int count) {
    Block x[MOST_BLOCKS];
    EACH_BLOCK(add_key(&x[b], &input[b], schedule + 36));
    mix_reversed(x, count, true);
    inverse_half_core(x, count, true, schedule + 20);
    inverse_half_core(x, count, false, schedule + 4);
    mix_reversed(x, count, false);
    EACH_BLOCK(subtract_key(&output[b], &x[b], schedule));
}
