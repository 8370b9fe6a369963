#include "rounds.h"

void serpent_encrypt(const Block* schedule, const Block* input, Block* output) {
    encrypt_blocks(schedule, input, output, 1);
}

void serpent_decrypt(const Block* schedule, const Block* input, Block* output) {
    decrypt_blocks(schedule, input, output, 1);
}
