#include "rounds.h"

void mars_encrypt_x2(const uint32_t* schedule, const Block input[2], Block output[2]) {
    encrypt_blocks(schedule, input, output, 2);
}

void mars_decrypt_x2(const uint32_t* schedule, const Block input[2], Block output[2]) {
    decrypt_blocks(schedule, input, output, 2);
}
