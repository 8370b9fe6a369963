// EnSilica's aes1: aes0 with word-wise copies and key addition. Leaks the S-box lines that it
// reads.
#include "ladder.h"

INLINE void substitute_and_shift(Matrix* matrix) {
    sub_bytes(matrix);
    shift_rows_by_bytes(matrix);
}

INLINE void mix_columns(Matrix* matrix) {
    mix_columns_by_bytes(matrix);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, encrypt_matrix(load_state(input), schedule));
}
