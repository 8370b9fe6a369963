// Serpent (Anderson, Biham and Knudsen, "Serpent: A Proposal for the Advanced Encryption
// Standard") in its bitslice form, with the byte order of the NESSIE vectors.
// Leaks: nothing. No address, branch or multiplication depends on a secret.
#pragma once

#include "../common/blocks.h"

enum { SERPENT_ROUNDS = 32 };

void serpent_expand_key(Block schedule[SERPENT_ROUNDS + 1], const uint32_t* key, int key_bytes);
