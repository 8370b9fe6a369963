// V2 decryption: one 1 KiB table, and the inverse S-box in the last round. Leaks the lines of both.
#include "rounds.h"
#include "ttable.h"

_Alignas(1024) const uint32_t dec_table[256] = {
#include "aes_dec_table.inc"
};

INLINE State middle_round(State state, const uint32_t* round_key) {
    return add_round_key(INV_SHIFT_ROWS(one_table_column, dec_table, state), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(inv_sub_bytes_shift_rows(settled(state)), round_key);
}

void aes_decrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, decrypt_rounds(load_state(input), schedule));
}
