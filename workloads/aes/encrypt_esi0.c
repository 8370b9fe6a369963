// EnSilica's aes0: every step a byte at a time. Leaks the S-box lines that it reads.
#include "matrix.h"

INLINE void copy_bytes(void* target, const void* source) {
    for (unsigned i = 0; i < sizeof(Matrix); i++) {
        ((uint8_t*)target)[i] = ((const uint8_t*)source)[i];
    }
}

INLINE void add_key_bytes(Matrix* matrix, const uint32_t* round_key) {
    for (unsigned i = 0; i < sizeof matrix->bytes; i++) {
        matrix->bytes[i] ^= ((const uint8_t*)round_key)[i];
    }
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    Matrix matrix;
    const uint32_t* key = schedule->round_keys;
    copy_bytes(&matrix, input);
    add_key_bytes(&matrix, key);
    for (key += BLOCK_WORDS; key != last_round_key(schedule); key += BLOCK_WORDS) {
        sub_bytes(&matrix);
        shift_rows_by_bytes(&matrix);
        mix_columns_by_bytes(&matrix);
        add_key_bytes(&matrix, key);
    }
    sub_bytes(&matrix);
    shift_rows_by_bytes(&matrix);
    add_key_bytes(&matrix, key);
    copy_bytes(output, &matrix);
}
