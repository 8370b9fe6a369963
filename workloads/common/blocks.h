// What MARS, RC6, Serpent and Twofish share: blocks of four little-endian words, and one way to
// write a cipher once for its one-block and two-block forms.
#pragma once

#include "words.h"

// A cipher takes `count` blocks, a constant, and gives each step to all of them before the next.
#define MOST_BLOCKS 2
#define EACH_BLOCK(statement)                                                                      \
    UNROLLED for (int b = 0; b < MOST_BLOCKS; b++) {                                               \
        if (b < count) {                                                                           \
            statement;                                                                             \
        }                                                                                          \
    }

typedef struct {
    uint32_t word[4];
} Block;

// Word by word, since a compiler may turn the copy of a whole struct into a call.
INLINE void copy_block(Block* to, const Block* from) {
    UNROLLED for (int i = 0; i < 4; i++) {
        to->word[i] = from->word[i];
    }
}

INLINE void xor_block(Block* to, const Block* from, const uint32_t key[4]) {
    UNROLLED for (int i = 0; i < 4; i++) {
        to->word[i] = from->word[i] ^ key[i];
    }
}
