// Four-table encryption of two blocks at once. Leaks the table lines that it reads.
#include "ttable.h"
#include "two_blocks.h"

extern const uint32_t enc_table[FOUR_TABLES];

INLINE State middle_round(State state, const uint32_t* round_key) {
    return add_round_key(four_table_round(enc_table, state, LEFT), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(SHIFT_ROWS(masked_table_column, enc_table, state), round_key);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    encrypt_two_blocks(schedule, input, output);
}
