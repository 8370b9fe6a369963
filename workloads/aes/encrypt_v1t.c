// V1T encryption, on the transposed state. Leaks the S-box lines that it reads.
#include "rounds.h"
#include "rows.h"

INLINE State middle_round(State state, const uint32_t* round_key) {
    state = sub_bytes_shift_rows(state);
    return add_round_key(mix_rows(state, EACH_WORD(xtime, state)), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(sub_bytes_shift_rows(settled(state)), round_key);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, transpose(encrypt_rounds(transpose(load_state(input)), schedule)));
}
