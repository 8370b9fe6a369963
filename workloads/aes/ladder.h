// The round loop of EnSilica's ladder, not unrolled, with word-wise copies and key addition.
// The file that includes this defines the other steps.
#pragma once

#include "matrix.h"

INLINE void substitute_and_shift(Matrix* matrix);
INLINE void mix_columns(Matrix* matrix);

INLINE State encrypt_matrix(State state, const Schedule* schedule) {
    Matrix matrix;
    const uint32_t* key = schedule->round_keys;
    store_state(matrix.words, xor_states(state, load_state(key)));
    for (key += BLOCK_WORDS; key != last_round_key(schedule); key += BLOCK_WORDS) {
        substitute_and_shift(&matrix);
        mix_columns(&matrix);
        store_state(matrix.words, xor_states(load_state(matrix.words), load_state(key)));
    }
    substitute_and_shift(&matrix);
    return xor_states(load_state(matrix.words), load_state(key));
}
