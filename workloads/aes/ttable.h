// A column of a round by table: the tables fold SubBytes and MixColumns together.
#pragma once

#include "columns.h"

// One table serves all four rows, since ARM rotates an operand for free.
INLINE uint32_t one_table_column(const uint32_t table[256], uint32_t w0, uint32_t w1, uint32_t w2,
                                 uint32_t w3) {
    uint32_t column = look_up(table, w0, 0);
    column ^= rotate_left(look_up(table, w1, 1), 8);
    column ^= rotate_left(look_up(table, w2, 2), 16);
    column ^= rotate_left(look_up(table, w3, 3), 24);
    return column;
}

// Four tables, one for each row, lie end to end.
enum { FOUR_TABLES = 4 * 256 };

// The way that rows move: ShiftRows, or InvShiftRows.
typedef enum { LEFT, RIGHT } Shift;

INLINE State look_up_row(const uint32_t table[256], State s, unsigned row) {
    return (State){look_up(table, s.a, row), look_up(table, s.b, row), look_up(table, s.c, row),
                   look_up(table, s.d, row)};
}

// A row at a time, so that one register serves for all four tables' addresses.
INLINE State four_table_round(const uint32_t* table, State s, Shift shift) {
    REFRESH(table);
    State columns = look_up_row(table, s, 0);
    UNROLLED for (unsigned row = 1; row < 4; row++) {
        s = shift == LEFT ? (State){s.b, s.c, s.d, s.a} : (State){s.d, s.a, s.b, s.c};
        table += 256;
        REFRESH(table);
        columns = settled(xor_states(columns, look_up_row(table, s, row)));
    }
    return columns;
}

// SubBytes alone from the four encryption tables: each holds the plain substitute two rows away.
INLINE uint32_t masked_table_column(const uint32_t tables[FOUR_TABLES], uint32_t w0, uint32_t w1,
                                    uint32_t w2, uint32_t w3) {
    uint32_t column = look_up(tables + 512, w0, 0) & 0x000000ff;
    column ^= look_up(tables + 768, w1, 1) & 0x0000ff00;
    column ^= look_up(tables, w2, 2) & 0x00ff0000;
    column ^= look_up(tables + 256, w3, 3) & 0xff000000;
    return column;
}
