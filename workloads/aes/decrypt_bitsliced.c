// Bitsliced decryption of one block: no address, branch or multiply depends on a secret.
#include "rounds.h"
#include "slices.h"

INLINE uint32_t swap_nibbles(uint32_t word) {
    return (word >> 4 & LOW_NIBBLES) | (word & LOW_NIBBLES) << 4;
}

// Undoes the S-box's affine map: bit i is the sum of bits i + 2, i + 5 and i + 7, plus {05}.
INLINE State inv_affine(State s) {
    State swapped = EACH_WORD(swap_nibbles, s);
    return (State){s.c ^ swapped.b ^ swapped.d ^ LOW_NIBBLES, s.d ^ swapped.c ^ s.a,
                   swapped.a ^ swapped.d ^ s.b ^ LOW_NIBBLES, swapped.b ^ s.a ^ s.c};
}

// The S-box is inversion and then the affine map. Inversion undoes itself, so one circuit serves.
INLINE State inv_sub_bytes_shift_rows(State slices) {
    slices = inv_affine(sub_bytes(inv_affine(slices)));
    return EACH_WORD(inv_shift_rows, slices);
}

// {0e 0b 0d 09} is {02 03 01 01} times {05 00 04 00}.
INLINE State inv_mix_columns(State slices) {
    State opposite_pairs = xor_states(slices, raise_rows(slices, 2));
    return mix_columns(xor_states(slices, xtime_slices(xtime_slices(opposite_pairs))));
}

INLINE State middle_round(State state, const uint32_t* round_key) {
    return inv_mix_columns(add_round_key(inv_sub_bytes_shift_rows(state), round_key));
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(inv_sub_bytes_shift_rows(settled(state)), round_key);
}

void aes_decrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, slice(decrypt_rounds(slice(load_state(input)), schedule)));
}
