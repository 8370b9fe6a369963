#include "rc6.h"

static const uint32_t E_FRACTION = 0xb7e15163;
static const uint32_t GOLDEN_RATIO_FRACTION = 0x9e3779b9;

void rc6_expand_key(uint32_t schedule[RC6_KEY_WORDS], const uint32_t* key, int key_bytes) {
    const int key_words = key_bytes / 4;
    uint32_t mixed_key[8];
    for (int i = 0; i < key_words; i++) {
        mixed_key[i] = key[i];
    }
    ROLLED for (int i = 0; i < RC6_KEY_WORDS; i++) {
        schedule[i] = E_FRACTION + i * GOLDEN_RATIO_FRACTION;
    }

    uint32_t a = 0;
    uint32_t b = 0;
    int j = 0;
    ROLLED for (int pass = 0; pass < 3; pass++) {
        ROLLED for (int i = 0; i < RC6_KEY_WORDS; i++) {
            a = schedule[i] = rotate_left(schedule[i] + a + b, 3);
            b = mixed_key[j] = rotate_left(mixed_key[j] + a + b, a + b);
            j = j + 1 == key_words ? 0 : j + 1;
        }
    }
}
