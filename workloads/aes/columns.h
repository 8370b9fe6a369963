// The round's steps on a state whose words are its columns.
#pragma once

#include "state.h"

// ShiftRows costs nothing: it only chooses the columns from which `column(table, w0, w1, w2, w3)`
// takes rows 0 to 3. Macros, because the type of `table` differs between variants.
#define SHIFT_ROWS(column, table, s)                                                               \
    ((State){column(table, (s).a, (s).b, (s).c, (s).d), column(table, (s).b, (s).c, (s).d, (s).a), \
             column(table, (s).c, (s).d, (s).a, (s).b),                                            \
             column(table, (s).d, (s).a, (s).b, (s).c)})

#define INV_SHIFT_ROWS(column, table, s)                                                           \
    ((State){column(table, (s).a, (s).d, (s).c, (s).b), column(table, (s).b, (s).a, (s).d, (s).c), \
             column(table, (s).c, (s).b, (s).a, (s).d),                                            \
             column(table, (s).d, (s).c, (s).b, (s).a)})

INLINE State sub_bytes_shift_rows(State state) {
    return SHIFT_ROWS(substitute, sbox, state);
}

INLINE State inv_sub_bytes_shift_rows(State state) {
    return INV_SHIFT_ROWS(substitute, inv_sbox, state);
}

// Gladman's MixColumn: four XORs, three rotations and one xtime.
INLINE uint32_t gladman_mix_column(uint32_t column) {
    uint32_t times_2 = xtime(column);
    // In this order each XOR absorbs a rotation.
    uint32_t sum = opaque(times_2 ^ rotate_right(column ^ times_2, 8));
    return opaque(sum ^ rotate_right(column, 16)) ^ rotate_right(column, 24);
}

// Gladman's InvMixColumn: {0e}, {0b}, {0d} and {09} from three xtimes.
INLINE uint32_t inv_mix_column(uint32_t column) {
    uint32_t times_2 = xtime(column);
    uint32_t times_4 = xtime(times_2);
    uint32_t times_8 = xtime(times_4);
    uint32_t times_9 = times_8 ^ column;
    return (times_8 ^ times_4 ^ times_2) ^ rotate_right(times_9 ^ times_2, 8) ^
           rotate_right(times_9 ^ times_4, 16) ^ rotate_right(times_9, 24);
}
