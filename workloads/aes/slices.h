// The round's steps on a bitsliced state. No address, branch or multiply depends on a secret.
//
// Word j holds bits j and j + 4 of all sixteen bytes. Its byte r belongs to row r, with bit j of
// columns 0 to 3 in the low nibble and bit j + 4 in the high one. Only SubBytes needs the eight
// slices apart; the linear steps work on two at a time.
#pragma once

#include "state.h"

enum { LOW_NIBBLES = 0x0f0f0f0f };

// SubBytes, in place.
void aes_sub_slices(State* slices);

// Columns to slices, and back.
INLINE State slice(State state) {
    swap_bits(&state.a, &state.b, 0x55555555, 1);
    swap_bits(&state.c, &state.d, 0x55555555, 1);
    swap_bits(&state.a, &state.c, 0x33333333, 2);
    swap_bits(&state.b, &state.d, 0x33333333, 2);
    return state;
}

INLINE State sub_bytes(State slices) {
    aes_sub_slices(&slices);
    return slices;
}

INLINE uint32_t shift_lower_rows_by_two(uint32_t word) {
    uint32_t difference = (word ^ word >> 2) & 0x33330000;
    return word ^ difference ^ difference << 2;
}

INLINE uint32_t shift_rows(uint32_t word) {
    word = shift_lower_rows_by_two(word);
    return (word & 0x00ff00ff) | (word >> 1 & 0x77007700) | (word << 3 & 0x88008800);
}

INLINE uint32_t inv_shift_rows(uint32_t word) {
    word = shift_lower_rows_by_two(word);
    return (word & 0x00ff00ff) | (word << 1 & 0xee00ee00) | (word >> 3 & 0x11001100);
}

// Each row takes the place of the one `rows` above it.
INLINE State raise_rows(State s, unsigned rows) {
    return (State){rotate_right(s.a, 8 * rows), rotate_right(s.b, 8 * rows),
                   rotate_right(s.c, 8 * rows), rotate_right(s.d, 8 * rows)};
}

// Every slice moves up one bit, and slice 7 comes back into bits 0, 1, 3 and 4.
INLINE State xtime_slices(State s) {
    uint32_t bit_7 = s.d >> 4 & LOW_NIBBLES;
    uint32_t bit_3 = s.d & LOW_NIBBLES;
    return (State){bit_7 | (bit_3 ^ bit_7) << 4, s.a ^ bit_7, s.b, s.c ^ bit_7};
}

INLINE State mix_columns(State slices) {
    State below = raise_rows(slices, 1);
    State pairs = xor_states(slices, below);
    return xor_states(xor_states(xtime_slices(pairs), below), raise_rows(pairs, 2));
}
