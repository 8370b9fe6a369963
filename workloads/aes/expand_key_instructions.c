// The plain key schedule on the custom S-box instruction, so that no table is needed.
#include "instructions.h"
#include "key_expansion.h"

INLINE uint32_t sub_word(uint32_t word) {
    return substitute_word(word);
}

void aes_expand_key(Schedule* schedule, const uint32_t* key, unsigned key_bytes) {
    expand_key(schedule, key, key_bytes);
}
