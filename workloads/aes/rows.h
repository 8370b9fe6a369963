// The round's steps on a transposed state, whose words are its rows (Bertoni et al., CHES 2002).
#pragma once

#include "state.h"

// Columns to rows, and back.
INLINE State transpose(State state) {
    swap_bits(&state.a, &state.b, 0x00ff00ff, 8);
    swap_bits(&state.c, &state.d, 0x00ff00ff, 8);
    swap_bits(&state.a, &state.c, 0x0000ffff, 16);
    swap_bits(&state.b, &state.d, 0x0000ffff, 16);
    return state;
}

// Substitutes a row's bytes and moves each `places` columns towards column 0.
INLINE uint32_t substitute_row(const uint8_t* box, uint32_t row, unsigned places) {
    uint32_t word = look_up_byte(box, row, places % 4);
    word |= look_up_byte(box, row, (places + 1) % 4) << 8;
    word |= look_up_byte(box, row, (places + 2) % 4) << 16;
    word |= look_up_byte(box, row, (places + 3) % 4) << 24;
    return word;
}

INLINE State sub_bytes_shift_rows(State rows) {
    return (State){substitute_row(sbox, rows.a, 0), substitute_row(sbox, rows.b, 1),
                   substitute_row(sbox, rows.c, 2), substitute_row(sbox, rows.d, 3)};
}

INLINE State inv_sub_bytes_shift_rows(State rows) {
    return (State){substitute_row(inv_sbox, rows.a, 0), substitute_row(inv_sbox, rows.b, 3),
                   substitute_row(inv_sbox, rows.c, 2), substitute_row(inv_sbox, rows.d, 1)};
}

// MixColumns without a rotation, given the rows and their doubles.
INLINE State mix_rows(State rows, State doubled) {
    uint32_t upper = rows.a ^ rows.b;
    uint32_t lower = rows.c ^ rows.d;
    State others = {rows.b ^ lower, rows.a ^ lower, rows.d ^ upper, rows.c ^ upper};
    State next_doubled = {doubled.b, doubled.c, doubled.d, doubled.a};
    return xor_states(xor_states(others, doubled), next_doubled);
}
