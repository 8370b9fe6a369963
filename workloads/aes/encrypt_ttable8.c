// Encryption with four 1 KiB tables, and four more for the last round. Leaks their lines.
#include "rounds.h"
#include "ttable.h"

extern const uint32_t enc_table[FOUR_TABLES];

_Alignas(4096) const uint32_t enc_last_table[FOUR_TABLES] = {
#include "aes_enc_last_tables.inc"
};

INLINE State middle_round(State state, const uint32_t* round_key) {
    return add_round_key(four_table_round(enc_table, state, LEFT), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(four_table_round(enc_last_table, state, LEFT), round_key);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, encrypt_rounds(load_state(input), schedule));
}
