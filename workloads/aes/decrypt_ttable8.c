// Decryption with four 1 KiB tables, and four more for the last round. Leaks their lines.
#include "rounds.h"
#include "ttable.h"

extern const uint32_t dec_table[FOUR_TABLES];

_Alignas(4096) const uint32_t dec_last_table[FOUR_TABLES] = {
#include "aes_dec_last_tables.inc"
};

INLINE State middle_round(State state, const uint32_t* round_key) {
    return add_round_key(four_table_round(dec_table, state, RIGHT), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(four_table_round(dec_last_table, settled(state), RIGHT), round_key);
}

void aes_decrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, decrypt_rounds(load_state(input), schedule));
}
