// V2 encryption: one 1 KiB table, and the S-box in the last round. Leaks the lines of both.
#include "rounds.h"
#include "ttable.h"

_Alignas(1024) const uint32_t enc_table[256] = {
#include "aes_enc_table.inc"
};

INLINE State middle_round(State state, const uint32_t* round_key) {
    return add_round_key(SHIFT_ROWS(one_table_column, enc_table, state), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(sub_bytes_shift_rows(settled(state)), round_key);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, encrypt_rounds(load_state(input), schedule));
}
