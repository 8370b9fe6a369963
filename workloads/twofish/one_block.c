#include "rounds.h"

void twofish_encrypt(const uint32_t* schedule, const KeyedTables* tables, const Block* input,
                     Block* output) {
    encrypt_blocks(schedule, tables, input, output, 1);
}

void twofish_decrypt(const uint32_t* schedule, const KeyedTables* tables, const Block* input,
                     Block* output) {
    decrypt_blocks(schedule, tables, input, output, 1);
}
