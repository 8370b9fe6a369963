#pragma once

#include "twofish.h"

typedef struct {
    uint32_t first, second;
} Pair;

// The specification's F, on the words `source`. Both g's take a table at a time, so that one
// register serves for all four tables' addresses.
INLINE Pair f(const KeyedTables* tables, const uint32_t source[2], const uint32_t key[2]) {
    const uint32_t* table = tables->columns;
    uint32_t t0 = 0;
    uint32_t t1 = 0;
    UNROLLED for (int i = 0; i < 4; i++, table += 256) {
        REFRESH(table);
        t0 ^= look_up(table, source[0], i);
        t1 ^= look_up(table, source[1], (i + 3) % 4); // rotated left by a byte
    }
    return (Pair){t0 + t1 + key[0], t0 + 2 * t1 + key[1]};
}

// The halves never move. Instead, even rounds read the first half and odd rounds the second.
INLINE void forward_round(Block* x, int half, const KeyedTables* tables, const uint32_t key[2]) {
    const Pair mixed = f(tables, &x->word[2 * half], key);
    uint32_t* target = &x->word[2 - 2 * half];
    target[0] = opaque(rotate_right(target[0] ^ mixed.first, 1));
    target[1] = rotate_left(target[1], 1) ^ mixed.second;
}

INLINE void inverse_round(Block* x, int half, const KeyedTables* tables, const uint32_t key[2]) {
    const Pair mixed = f(tables, &x->word[2 * half], key);
    uint32_t* target = &x->word[2 - 2 * half];
    target[0] = rotate_left(target[0], 1) ^ mixed.first;
    target[1] = opaque(rotate_right(target[1] ^ mixed.second, 1));
}

INLINE void swap_halves(Block* x) {
    *x = (Block){{x->word[2], x->word[3], x->word[0], x->word[1]}};
}

INLINE void encrypt_blocks(const uint32_t* schedule, const KeyedTables* tables, const Block* input,
                           Block* output, int count) {
    Block x[MOST_BLOCKS];
    EACH_BLOCK(xor_block(&x[b], &input[b], schedule));
    ROLLED for (const uint32_t* key = schedule + 8; key != schedule + TWOFISH_KEY_WORDS; key += 4) {
        HIDE(key);
        EACH_BLOCK(forward_round(&x[b], 0, tables, key));
        EACH_BLOCK(forward_round(&x[b], 1, tables, key + 2));
    }
    EACH_BLOCK(swap_halves(&x[b]));
    EACH_BLOCK(xor_block(&output[b], &x[b], schedule + 4));
}

INLINE void decrypt_blocks(const uint32_t* schedule, const KeyedTables* tables, const Block* input,
                           Block* output, int count) {
    Block x[MOST_BLOCKS];
    EACH_BLOCK(xor_block(&x[b], &input[b], schedule + 4));
    EACH_BLOCK(swap_halves(&x[b]));
    ROLLED for (const uint32_t* key = schedule + TWOFISH_KEY_WORDS; key != schedule + 8; key -= 4) {
        HIDE(key);
        EACH_BLOCK(inverse_round(&x[b], 1, tables, key - 2));
        EACH_BLOCK(inverse_round(&x[b], 0, tables, key - 4));
    }
    EACH_BLOCK(xor_block(&output[b], &x[b], schedule));
}
