#include "mars.h"

enum { POOL_WORDS = 15, FIRST_PATTERN = 265 };

INLINE int wrapped(int index) {
    return index >= POOL_WORDS ? index - POOL_WORDS : index;
}

static void spread(uint32_t pool[POOL_WORDS], int pass) {
    ROLLED for (int i = 0; i < POOL_WORDS; i++) {
        const uint32_t taps = pool[wrapped(i + POOL_WORDS - 7)] ^ pool[wrapped(i + POOL_WORDS - 2)];
        pool[i] ^= rotate_left(taps, 3) ^ (4 * i + pass);
    }
}

static void stir(uint32_t pool[POOL_WORDS]) {
    uint32_t previous = pool[POOL_WORDS - 1];
    ROLLED for (int round = 0; round < 4; round++) {
        UNROLLED for (int i = 0; i < POOL_WORDS; i++) {
            previous = pool[i] = rotate_left(pool[i] + mars_sbox[previous % 512], 9);
        }
    }
}

// Marks each run of ten or more equal bits, but for the run's two ends and the word's low two bits.
static uint32_t inside_long_runs(uint32_t word) {
    const uint32_t equals_next = ~(word ^ word >> 1) & 0x7fffffff;
    uint32_t starts = equals_next & equals_next >> 1;
    starts &= starts >> 2;
    starts &= starts >> 4;
    starts &= equals_next >> 8;
    uint32_t inside = starts << 1;
    inside |= inside << 1;
    inside |= inside << 2;
    inside |= inside << 4;
    return inside & ~3u;
}

// A multiplier must be odd and have no long run of equal bits.
static uint32_t strengthen_multiplier(uint32_t word, uint32_t rotation) {
    const uint32_t pattern = rotate_left(mars_sbox[FIRST_PATTERN + (word & 3)], rotation);
    return (word | 3) ^ (pattern & inside_long_runs(word | 3));
}

void mars_expand_key(uint32_t schedule[MARS_KEY_WORDS], const uint32_t* key, int key_bytes) {
    const int key_words = key_bytes / 4;
    uint32_t pool[POOL_WORDS];
    ROLLED for (int i = 0; i < POOL_WORDS; i++) {
        pool[i] = i < key_words ? key[i] : 0;
    }
    pool[key_words] = key_words;

    ROLLED for (int pass = 0; pass < 4; pass++) {
        spread(pool, pass);
        stir(pool);
        UNROLLED for (int i = 0; i < 10; i++) {
            schedule[10 * pass + i] = pool[4 * i % POOL_WORDS];
        }
    }
    ROLLED for (int i = 5; i <= 35; i += 2) {
        schedule[i] = strengthen_multiplier(schedule[i], schedule[i - 1]);
    }
}
