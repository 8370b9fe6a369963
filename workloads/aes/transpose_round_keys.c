// Transposed round keys from a plain schedule. The custom S-box instruction substitutes a whole
// column at once, which a schedule computed on rows could not use.
#include "rows.h"

void aes_expand_key_transposed(Schedule* schedule, const uint32_t* key, unsigned key_bytes) {
    aes_expand_key(schedule, key, key_bytes);
    const uint32_t* last_key = last_round_key(schedule);
    for (uint32_t* words = schedule->round_keys; words <= last_key; words += BLOCK_WORDS) {
        store_state(words, transpose(load_state(words)));
    }
}
