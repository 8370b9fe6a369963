#include "rounds.h"

void rc6_encrypt_x2(const uint32_t* schedule, const Block input[2], Block output[2]) {
    encrypt_blocks(schedule, input, output, 2);
}

void rc6_decrypt_x2(const uint32_t* schedule, const Block input[2], Block output[2]) {
    decrypt_blocks(schedule, input, output, 2);
}
