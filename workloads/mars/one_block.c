#include "rounds.h"

void mars_encrypt(const uint32_t* schedule, const Block* input, Block* output) {
    encrypt_blocks(schedule, input, output, 1);
}

void mars_decrypt(const uint32_t* schedule, const Block* input, Block* output) {
    decrypt_blocks(schedule, input, output, 1);
}
