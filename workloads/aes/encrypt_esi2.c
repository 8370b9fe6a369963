// EnSilica's aes2: aes1 with Gladman's MixColumn. Leaks the S-box lines that it reads.
#include "columns.h"
#include "ladder.h"

INLINE void substitute_and_shift(Matrix* matrix) {
    sub_bytes(matrix);
    shift_rows_by_bytes(matrix);
}

INLINE void mix_columns(Matrix* matrix) {
    State columns = load_state(matrix->words);
    store_state(matrix->words, EACH_WORD(gladman_mix_column, columns));
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, encrypt_matrix(load_state(input), schedule));
}
