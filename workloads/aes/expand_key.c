// The plain key schedule. Leaks the S-box lines that it reads.
#include "key_expansion.h"

INLINE uint32_t sub_word(uint32_t word) {
    return substitute(sbox, word, word, word, word);
}

void aes_expand_key(Schedule* schedule, const uint32_t* key, unsigned key_bytes) {
    expand_key(schedule, key, key_bytes);
}
