// RC6-32/20 (Rivest, Robshaw, Sidney and Yin, "The RC6 Block Cipher").
// Leaks: no address depends on a secret, but the operands of its multiplications do, so a
// multiplier that ends early shows them in the time taken.
#pragma once

#include "../common/blocks.h"

enum { RC6_ROUNDS = 20, RC6_KEY_WORDS = 2 * RC6_ROUNDS + 4 };

void rc6_expand_key(uint32_t schedule[RC6_KEY_WORDS], const uint32_t* key, int key_bytes);
