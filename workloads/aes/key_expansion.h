// KeyExpansion of FIPS 197, section 5.2. The file that includes this defines SubWord.
#pragma once

#include "round_constants.h"
#include "state.h"

INLINE uint32_t sub_word(uint32_t word);

INLINE void expand_key(Schedule* schedule, const uint32_t* key, unsigned key_bytes) {
    const unsigned key_words = key_bytes / 4;
    const unsigned rounds = key_words + 6;
    const uint8_t* round_constant = round_constants;
    uint32_t* words = schedule->round_keys;
    uint32_t word = 0;

    schedule->rounds = rounds;
    for (unsigned i = 0; i < key_words; i++) {
        words[i] = word = key[i];
    }
    unsigned position = 0; // i mod key_words: these cores cannot divide
    for (unsigned i = key_words; i < BLOCK_WORDS * (rounds + 1); i++) {
        if (position == 0) {
            word = sub_word(rotate_right(word, 8)) ^ *round_constant++;
        } else if (key_words > 6 && position == 4) {
            word = sub_word(word);
        }
        words[i] = word ^= words[i - key_words];
        if (++position == key_words) {
            position = 0;
        }
    }
}
