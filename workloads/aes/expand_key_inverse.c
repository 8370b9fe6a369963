// The key schedule of the equivalent inverse cipher (FIPS 197, section 5.3.5). A table round mixes
// before it adds the key, so the middle round keys are mixed too.
#include "columns.h"

void aes_expand_key_inverse(Schedule* schedule, const uint32_t* key, unsigned key_bytes) {
    aes_expand_key(schedule, key, key_bytes);
    const uint32_t* last_key = last_round_key(schedule);
    for (uint32_t* word = schedule->round_keys + BLOCK_WORDS; word != last_key; word++) {
        *word = inv_mix_column(*word);
    }
}
