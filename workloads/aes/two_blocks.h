// The round loop for two independent blocks, which take each round in turn.
#pragma once

#include "rounds.h"

INLINE void run_rounds_twice(const uint32_t* input, uint32_t* output, const uint32_t* key,
                             const uint32_t* last_key, int step) {
    State first = add_round_key(load_state(input), key);
    State second = add_round_key(load_state(input + BLOCK_WORDS), key);
    key += step;
    do {
        first = middle_round(first, key);
        second = middle_round(second, key);
        key += step;
        HIDE(key);
    } while (key != last_key);
    store_state(output, last_round(first, key));
    store_state(output + BLOCK_WORDS, last_round(second, key));
}

INLINE void encrypt_two_blocks(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    run_rounds_twice(input, output, schedule->round_keys, last_round_key(schedule), BLOCK_WORDS);
}

INLINE void decrypt_two_blocks(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    run_rounds_twice(input, output, last_round_key(schedule), schedule->round_keys, -BLOCK_WORDS);
}
