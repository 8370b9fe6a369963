// The state as an array, a step at a time, as in EnSilica's white paper. Each rung of its ladder
// replaces some byte-wise steps with word-wise ones.
#pragma once

#include "state.h"

typedef union {
    uint8_t bytes[4 * BLOCK_WORDS];
    uint32_t words[BLOCK_WORDS];
} Matrix;

INLINE void sub_bytes(Matrix* matrix) {
    for (unsigned i = 0; i < sizeof matrix->bytes; i++) {
        matrix->bytes[i] = sbox[matrix->bytes[i]];
    }
}

// `row` points into the first column.
INLINE void shift_row(uint8_t* row, unsigned places) {
    const uint8_t before[4] = {row[0], row[4], row[8], row[12]};
    for (unsigned column = 0; column < 4; column++) {
        row[4 * column] = before[(column + places) % 4];
    }
}

INLINE void shift_rows_by_bytes(Matrix* matrix) {
    shift_row(matrix->bytes + 1, 1);
    shift_row(matrix->bytes + 2, 2);
    shift_row(matrix->bytes + 3, 3);
}

INLINE uint8_t xtime_byte(uint32_t byte) {
    uint32_t carry_mask = opaque(-(byte >> 7)); // hidden, or it may become a branch
    return (uint8_t)(byte << 1 ^ (carry_mask & 0x1b));
}

INLINE void mix_columns_by_bytes(Matrix* matrix) {
    for (unsigned i = 0; i < BLOCK_WORDS; i++) {
        uint8_t* column = matrix->bytes + 4 * i;
        const uint8_t before[4] = {column[0], column[1], column[2], column[3]};
        const uint8_t sum = before[0] ^ before[1] ^ before[2] ^ before[3];
        for (unsigned row = 0; row < 4; row++) {
            column[row] ^= sum ^ xtime_byte(before[row] ^ before[(row + 1) % 4]);
        }
    }
}
