// Bitsliced encryption of one block: no address, branch or multiply depends on a secret.
#include "rounds.h"
#include "slices.h"

INLINE State sub_bytes_shift_rows(State slices) {
    slices = sub_bytes(slices);
    return EACH_WORD(shift_rows, slices);
}

INLINE State middle_round(State state, const uint32_t* round_key) {
    return add_round_key(mix_columns(sub_bytes_shift_rows(state)), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(sub_bytes_shift_rows(state), round_key);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, slice(encrypt_rounds(slice(load_state(input)), schedule)));
}
