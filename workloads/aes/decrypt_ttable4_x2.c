// Four-table decryption of two blocks at once. Leaks the table lines that it reads.
#include "ttable.h"
#include "two_blocks.h"

extern const uint32_t dec_table[FOUR_TABLES];

INLINE State middle_round(State state, const uint32_t* round_key) {
    return add_round_key(four_table_round(dec_table, state, RIGHT), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(inv_sub_bytes_shift_rows(state), round_key);
}

void aes_decrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    decrypt_two_blocks(schedule, input, output);
}
