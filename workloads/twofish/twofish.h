// Twofish (Schneier et al., "Twofish: A 128-Bit Block Cipher") with full keying: the set-up folds
// the keyed S-boxes and the MDS matrix into four tables of 1 KiB.
// Leaks: secrets index those tables in every round, and twofish_q and twofish_mds in the set-up.
#pragma once

#include "../common/blocks.h"

enum { TWOFISH_ROUNDS = 16, TWOFISH_KEY_WORDS = 8 + 2 * TWOFISH_ROUNDS };

typedef struct {
    uint32_t columns[4 * 256];
} KeyedTables;

extern const uint8_t twofish_q[2 * 256];
extern const uint32_t twofish_mds[4 * 256];

void twofish_expand_key(uint32_t schedule[TWOFISH_KEY_WORDS], KeyedTables* tables,
                        const uint32_t* key, int key_bytes);
