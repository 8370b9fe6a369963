#pragma once

#include "rc6.h"

// x(2x + 1), as 2x^2 + x: that needs no register for the constant.
INLINE uint32_t quadratic(uint32_t x) {
    uint32_t square = x * x;
    HIDE(square);
    return rotate_left(2 * square + x, 5);
}

// The words never move. Instead, round number `turn` finds A in word `turn` modulo 4.
INLINE void forward_round(Block* x, int turn, const uint32_t key[2]) {
    uint32_t* a = &x->word[turn % 4];
    uint32_t* c = &x->word[(turn + 2) % 4];
    const uint32_t t = quadratic(x->word[(turn + 1) % 4]);
    const uint32_t u = quadratic(x->word[(turn + 3) % 4]);
    *a = rotate_left(*a ^ t, u) + key[0];
    *c = rotate_left(*c ^ u, t) + key[1];
}

INLINE void inverse_round(Block* x, int turn, const uint32_t key[2]) {
    uint32_t* a = &x->word[turn % 4];
    uint32_t* c = &x->word[(turn + 2) % 4];
    const uint32_t t = quadratic(x->word[(turn + 1) % 4]);
    const uint32_t u = quadratic(x->word[(turn + 3) % 4]);
    *a = rotate_right(*a - key[0], u) ^ t;
    *c = rotate_right(*c - key[1], t) ^ u;
}

// Adds a key word to each of the words `first` and `first + 2`.
INLINE void whiten(Block* x, int first, uint32_t key0, uint32_t key1) {
    x->word[first] += key0;
    x->word[first + 2] += key1;
}

INLINE void encrypt_blocks(const uint32_t* schedule, const Block* input, Block* output, int count) {
    const uint32_t* last = schedule + RC6_KEY_WORDS - 2;
    Block x[MOST_BLOCKS];
    EACH_BLOCK(copy_block(&x[b], &input[b]));
    EACH_BLOCK(whiten(&x[b], 1, schedule[0], schedule[1]));
    ROLLED for (const uint32_t* key = schedule + 2; key != last; key += 8) {
        HIDE(key);
        UNROLLED for (int turn = 0; turn < 4; turn++) {
            EACH_BLOCK(forward_round(&x[b], turn, key + 2 * turn));
        }
    }
    EACH_BLOCK(whiten(&x[b], 0, last[0], last[1]));
    EACH_BLOCK(copy_block(&output[b], &x[b]));
}

INLINE void decrypt_blocks(const uint32_t* schedule, const Block* input, Block* output, int count) {
    const uint32_t* last = schedule + RC6_KEY_WORDS - 2;
    Block x[MOST_BLOCKS];
    EACH_BLOCK(copy_block(&x[b], &input[b]));
    EACH_BLOCK(whiten(&x[b], 0, -last[0], -last[1]));
    ROLLED for (const uint32_t* key = last; key != schedule + 2; key -= 8) {
        HIDE(key);
        UNROLLED for (int turn = 3; turn >= 0; turn--) {
            EACH_BLOCK(inverse_round(&x[b], turn, key - 8 + 2 * turn));
        }
    }
    EACH_BLOCK(whiten(&x[b], 1, -schedule[0], -schedule[1]));
    EACH_BLOCK(copy_block(&output[b], &x[b]));
}
