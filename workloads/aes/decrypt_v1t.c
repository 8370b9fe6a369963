// V1T decryption, on the transposed state. Leaks the S-box lines that it reads.
#include "rounds.h"
#include "rows.h"

// {0e 0b 0d 09} is {02 03 01 01} + {04 00 04 00} + {08 08 08 08}, and rows share the last two
// terms: seven xtimes, where a state of columns takes twelve.
INLINE State inv_mix_rows(State rows) {
    State doubled = EACH_WORD(xtime, rows);
    uint32_t even = xtime(doubled.a ^ doubled.c);
    uint32_t odd = xtime(doubled.b ^ doubled.d);
    uint32_t all = xtime(even ^ odd);
    even ^= all;
    odd ^= all;
    return xor_states(mix_rows(rows, doubled), (State){even, odd, even, odd});
}

INLINE State middle_round(State state, const uint32_t* round_key) {
    return inv_mix_rows(add_round_key(inv_sub_bytes_shift_rows(state), round_key));
}

INLINE State last_round(State state, const uint32_t* round_key) {
    return add_round_key(inv_sub_bytes_shift_rows(settled(state)), round_key);
}

void aes_decrypt(const Schedule* schedule, const uint32_t* input, uint32_t* output) {
    store_state(output, transpose(decrypt_rounds(transpose(load_state(input)), schedule)));
}
