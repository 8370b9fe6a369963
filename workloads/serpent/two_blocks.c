#include "rounds.h"

void serpent_encrypt_x2(const Block* schedule, const Block input[2], Block output[2]) {
    encrypt_blocks(schedule, input, output, 2);
}

void serpent_decrypt_x2(const Block* schedule, const Block input[2], Block output[2]) {
    decrypt_blocks(schedule, input, output, 2);
}
