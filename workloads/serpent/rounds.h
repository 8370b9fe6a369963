#pragma once

#include "sboxes.h"
#include "serpent.h"

INLINE void transform(Block* block) {
    uint32_t* x = block->word;
    x[0] = rotate_left(x[0], 13);
    x[2] = rotate_left(x[2], 3);
    x[1] = rotate_left(x[1] ^ x[0] ^ x[2], 1);
    x[3] = rotate_left(x[3] ^ x[2] ^ x[0] << 3, 7);
    x[0] = rotate_left(x[0] ^ x[1] ^ x[3], 5);
    x[2] = rotate_left(x[2] ^ x[3] ^ x[1] << 7, 22);
}

INLINE void inverse_transform(Block* block) {
    uint32_t* x = block->word;
    x[2] = rotate_right(x[2], 22) ^ x[3] ^ x[1] << 7;
    x[0] = rotate_right(x[0], 5) ^ x[1] ^ x[3];
    x[3] = rotate_right(x[3], 7) ^ x[2] ^ x[0] << 3;
    x[1] = rotate_right(x[1], 1) ^ x[0] ^ x[2];
    x[2] = rotate_right(x[2], 3);
    x[0] = rotate_right(x[0], 13);
}

INLINE void key_and_substitute(Block* x, int box, const Block* key) {
    xor_block(x, x, key->word);
    *x = substitute(*x, box);
}

INLINE void undo_key_and_substitute(Block* x, int box, const Block* key) {
    *x = inverse_substitute(*x, box);
    xor_block(x, x, key->word);
}

// A pass is eight rounds, one for each S-box. The last round of all has no linear transformation.
INLINE void encrypt_blocks(const Block* schedule, const Block* input, Block* output, int count) {
    const Block* keys = schedule;
    Block x[MOST_BLOCKS];
    EACH_BLOCK(copy_block(&x[b], &input[b]));
    ROLLED while (keys != schedule + SERPENT_ROUNDS) {
        UNROLLED for (int box = 0; box < 7; box++) {
            EACH_BLOCK(key_and_substitute(&x[b], box, &keys[box]); transform(&x[b]));
        }
        EACH_BLOCK(key_and_substitute(&x[b], 7, &keys[7]));
        keys += 8;
        HIDE(keys);
        if (keys != schedule + SERPENT_ROUNDS) {
            EACH_BLOCK(transform(&x[b]));
        }
    }
    EACH_BLOCK(xor_block(&output[b], &x[b], keys->word));
}

INLINE void decrypt_blocks(const Block* schedule, const Block* input, Block* output, int count) {
    const Block* keys = schedule + SERPENT_ROUNDS;
    Block x[MOST_BLOCKS];
    EACH_BLOCK(xor_block(&x[b], &input[b], keys->word));
    ROLLED while (keys != schedule) {
        keys -= 8;
        HIDE(keys);
        EACH_BLOCK(undo_key_and_substitute(&x[b], 7, &keys[7]));
        UNROLLED for (int box = 6; box >= 0; box--) {
            EACH_BLOCK(inverse_transform(&x[b]); undo_key_and_substitute(&x[b], box, &keys[box]));
        }
        if (keys != schedule) {
            EACH_BLOCK(inverse_transform(&x[b]));
        }
    }
    EACH_BLOCK(copy_block(&output[b], &x[b]));
}
