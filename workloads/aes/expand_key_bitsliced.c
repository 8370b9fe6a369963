// The key schedule with no table lookup, and its round keys sliced.
#include "key_expansion.h"
#include "slices.h"

INLINE uint32_t sub_word(uint32_t word) {
    // The word is column 0; the bits of the other columns are not looked at.
    const uint32_t column_0 = 0x11111111;
    State s = sub_bytes((State){word, word >> 1, word >> 2, word >> 3});
    return (s.a & column_0) | (s.b & column_0) << 1 | (s.c & column_0) << 2 | (s.d & column_0) << 3;
}

void aes_expand_key_bitsliced(Schedule* schedule, const uint32_t* key, unsigned key_bytes) {
    expand_key(schedule, key, key_bytes);
    for (unsigned round = 0; round <= schedule->rounds; round++) {
        uint32_t* round_key = schedule->round_keys + BLOCK_WORDS * round;
        store_state(round_key, slice(load_state(round_key)));
    }
}
