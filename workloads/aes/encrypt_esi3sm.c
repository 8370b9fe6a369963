// EnSilica's aes3SM: aes3 on the custom instructions. No address or branch depends on a secret.
#include "instructions.h"
#include "ladder.h"
#include "rows.h"

INLINE void substitute_and_shift(Matrix* matrix) {
    SUBSTITUTE_AND_ROTATE(matrix->words[0], 0);
    SUBSTITUTE_AND_ROTATE(matrix->words[1], 1);
    SUBSTITUTE_AND_ROTATE(matrix->words[2], 2);
    SUBSTITUTE_AND_ROTATE(matrix->words[3], 3);
}

INLINE void mix_columns(Matrix* matrix) {
    const State rows = load_state(matrix->words);
    const uint32_t sum = rows.a ^ rows.b ^ rows.c ^ rows.d;
    const State mixed = {mix_pair(rows.a, rows.b), mix_pair(rows.b, rows.c),
                         mix_pair(rows.c, rows.d), mix_pair(rows.d, rows.a)};
    store_state(matrix->words, xor_states(mixed, (State){sum, sum, sum, sum}));
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, transpose(encrypt_matrix(transpose(load_state(input)), schedule)));
}
