// EnSilica's aes3: a transposed state and its shorter MixColumns. Leaks the S-box lines it reads.
#include "ladder.h"
#include "rows.h"

INLINE void substitute_and_shift(Matrix* matrix) {
    sub_bytes(matrix);
    for (unsigned row = 1; row < 4; row++) {
        matrix->words[row] = rotate_right(matrix->words[row], 8 * row);
    }
}

// A row gains the sum of all rows, and twice its sum with the next: fifteen XORs.
INLINE void mix_columns(Matrix* matrix) {
    const State rows = load_state(matrix->words);
    const State pairs = xor_states(rows, (State){rows.b, rows.c, rows.d, rows.a});
    const uint32_t sum = rows.a ^ rows.b ^ rows.c ^ rows.d;
    const State others = xor_states(rows, (State){sum, sum, sum, sum});
    store_state(matrix->words, xor_states(others, EACH_WORD(xtime, pairs)));
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, transpose(encrypt_matrix(transpose(load_state(input)), schedule)));
}
