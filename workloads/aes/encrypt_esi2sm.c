// EnSilica's aes2SM: aes2 on the custom instructions. No address or branch depends on a secret.
#include "instructions.h"
#include "ladder.h"

INLINE void substitute_and_shift(Matrix* matrix) {
    const State columns = load_state(matrix->words);
    store_state(matrix->words, EACH_WORD(substitute_word, columns));
    shift_rows_by_bytes(matrix);
}

INLINE uint32_t mix_column(uint32_t column) {
    const uint32_t next = rotate_right(column, 8);
    const uint32_t pairs = column ^ next;
    return mix_pair(column, next) ^ pairs ^ rotate_right(pairs, 16);
}

INLINE void mix_columns(Matrix* matrix) {
    const State columns = load_state(matrix->words);
    store_state(matrix->words, EACH_WORD(mix_column, columns));
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, encrypt_matrix(load_state(input), schedule));
}
