// V1 decryption: the inverse S-box and Gladman's InvMixColumn. Leaks the S-box lines that it reads.
#include "columns.h"
#include "rounds.h"

INLINE State middle_round(State state, const uint32_t* round_key) {
    state = add_round_key(inv_sub_bytes_shift_rows(state), round_key);
    return EACH_WORD(inv_mix_column, state);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(inv_sub_bytes_shift_rows(settled(state)), round_key);
}

void aes_decrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, decrypt_rounds(load_state(input), schedule));
}
