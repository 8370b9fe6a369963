// The one signature of every AES variant. A workload file picks the sources that define it.
#pragma once

#include "../common/words.h"

enum { BLOCK_WORDS = 4, MAX_ROUNDS = 14 };

typedef struct {
    uint32_t rounds;
    uint32_t round_keys[BLOCK_WORDS * (MAX_ROUNDS + 1)];
} Schedule;

INLINE const uint32_t* last_round_key(const Schedule* schedule) {
    return schedule->round_keys + BLOCK_WORDS * schedule->rounds;
}

// Keys and blocks are FIPS 197's byte strings, word-aligned and read as little-endian words: a word
// is a column, with row 0 in its low byte. `key_bytes` is 16, 24 or 32.

// The expanded key of FIPS 197, section 5.2.
void aes_expand_key(Schedule* schedule, const uint32_t* key, unsigned key_bytes);

// The same, in the form that a variant's rounds need.
void aes_expand_key_inverse(Schedule* schedule, const uint32_t* key, unsigned key_bytes);
void aes_expand_key_transposed(Schedule* schedule, const uint32_t* key, unsigned key_bytes);
void aes_expand_key_bitsliced(Schedule* schedule, const uint32_t* key, unsigned key_bytes);

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output);
void aes_decrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output);

extern const uint8_t sbox[256];
extern const uint8_t inv_sbox[256];
