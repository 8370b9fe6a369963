#include "sboxes.h"
#include "serpent.h"

static const uint32_t GOLDEN_RATIO_FRACTION = 0x9e3779b9;

// The specification's prekeys: each word comes from four of the eight before it.
static void make_prekeys(Block* prekeys, const uint32_t* key, int key_words) {
    uint32_t recent[8];
    UNROLLED for (int i = 0; i < 8; i++) {
        // A short key is padded with a single set bit.
        recent[i] = i < key_words ? key[i] : i == key_words;
    }
    for (int round = 0;; round += 2) {
        UNROLLED for (int i = 0; i < 8; i++) {
            if (i == 4 && round == SERPENT_ROUNDS) {
                return;
            }
            const uint32_t taps =
                recent[i] ^ recent[(i + 3) % 8] ^ recent[(i + 5) % 8] ^ recent[(i + 7) % 8];
            recent[i] = rotate_left(taps ^ GOLDEN_RATIO_FRACTION ^ (4 * round + i), 11);
            prekeys[round + i / 4].word[i % 4] = recent[i];
        }
    }
}

void serpent_expand_key(Block schedule[SERPENT_ROUNDS + 1], const uint32_t* key, int key_bytes) {
    make_prekeys(schedule, key, key_bytes / 4);
    for (Block* keys = schedule;; keys += 8) {
        UNROLLED for (int i = 0; i < 8; i++) {
            if (i == 1 && keys == schedule + SERPENT_ROUNDS) {
                return;
            }
            // The boxes count down from number 3.
            keys[i] = substitute(keys[i], (11 - i) % 8);
        }
    }
}
