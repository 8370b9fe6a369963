// V1 encryption: the S-box and Gladman's MixColumn. Leaks the S-box lines that it reads.
#include "columns.h"
#include "rounds.h"

INLINE State middle_round(State state, const uint32_t* round_key) {
    state = sub_bytes_shift_rows(state);
    return add_round_key(EACH_WORD(gladman_mix_column, state), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(sub_bytes_shift_rows(state), round_key);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, encrypt_rounds(load_state(input), schedule));
}
