// A column of a round by table: the tables fold SubBytes and MixColumns together.
#pragma once

#include "columns.h"

// One table serves all four rows, since ARM rotates an operand for free.
INLINE uint32_t one_table_column(const uint32_t table[256], uint32_t w0, uint32_t w1, uint32_t w2,
                                 uint32_t w3) {
    uint32_t column = table[byte_of(w0, 0)];
    column ^= rotate_left(table[byte_of(w1, 1)], 8);
    column ^= rotate_left(table[byte_of(w2, 2)], 16);
    column ^= rotate_left(table[byte_of(w3, 3)], 24);
    return column;
}

// Four tables, one for each row, lie end to end.
enum { FOUR_TABLES = 4 * 256 };

INLINE uint32_t four_table_column(const uint32_t tables[FOUR_TABLES], uint32_t w0, uint32_t w1,
                                  uint32_t w2, uint32_t w3) {
    uint32_t column = tables[byte_of(w0, 0)];
    column ^= tables[256 + byte_of(w1, 1)];
    column ^= tables[512 + byte_of(w2, 2)];
    column ^= tables[768 + byte_of(w3, 3)];
    return column;
}

// SubBytes alone from the four encryption tables: each holds the plain substitute two rows away.
INLINE uint32_t masked_table_column(const uint32_t tables[FOUR_TABLES], uint32_t w0, uint32_t w1,
                                    uint32_t w2, uint32_t w3) {
    uint32_t column = tables[512 + byte_of(w0, 0)] & 0x000000ff;
    column ^= tables[768 + byte_of(w1, 1)] & 0x0000ff00;
    column ^= tables[byte_of(w2, 2)] & 0x00ff0000;
    column ^= tables[256 + byte_of(w3, 3)] & 0xff000000;
    return column;
}
