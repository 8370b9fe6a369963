// Encryption with the MixColumn that Atasu et al. propose. Leaks the S-box lines that it reads.
#include "columns.h"
#include "rounds.h"

// Section 3.1: three XORs, which absorb the three rotations, and one xtime.
INLINE uint32_t mix_column(uint32_t column) {
    uint32_t pairs = column ^ rotate_right(column, 8);
    uint32_t triples = pairs ^ rotate_right(column, 16);
    return xtime(pairs) ^ rotate_right(triples, 8);
}

INLINE State middle_round(State state, const uint32_t* round_key) {
    state = sub_bytes_shift_rows(state);
    return add_round_key(EACH_WORD(mix_column, state), round_key);
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(sub_bytes_shift_rows(state), round_key);
}

void aes_encrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, encrypt_rounds(load_state(input), schedule));
}
