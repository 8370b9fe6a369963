// MARS (Burwick et al., "MARS - a candidate cipher for AES"), with the revised key schedule.
// Leaks: secrets index mars_sbox, and are operands of its multiplications.
#pragma once

#include "../common/blocks.h"

enum { MARS_KEY_WORDS = 40 };

// The mixing rounds use its halves as two boxes, S0 and S1.
extern const uint32_t mars_sbox[512];

void mars_expand_key(uint32_t schedule[MARS_KEY_WORDS], const uint32_t* key, int key_bytes);
