// The round loop. The file that includes this defines its two kinds of round.
#pragma once

#include "state.h"

INLINE State middle_round(State state, const uint32_t* round_key);
// Clang merges the start of this with a middle round's. Where that spills registers and makes a
// warm block slower, the variant passes its state through `settled` first.
INLINE State last_round(State state, const uint32_t* round_key);

// Unrolled by one, as Atasu et al. did (section 4.1): the state passes between two sets of
// registers and is never copied. The number of middle rounds is odd, hence the exit half way.
INLINE State run_rounds(State state, const uint32_t* key, const uint32_t* last_key, int step) {
    state = add_round_key(state, key);
    for (;;) {
        state = middle_round(state, key + step);
        key += 2 * step;
        HIDE(key); // or the loop gains a counter and a base, and spills
        if (key == last_key) {
            return last_round(state, key);
        }
        state = middle_round(state, key);
    }
}

INLINE State encrypt_rounds(State state, const Schedule* schedule) {
    return run_rounds(state, schedule->round_keys, last_round_key(schedule), BLOCK_WORDS);
}

INLINE State decrypt_rounds(State state, const Schedule* schedule) {
    return run_rounds(state, last_round_key(schedule), schedule->round_keys, -BLOCK_WORDS);
}
