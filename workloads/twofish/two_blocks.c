#include "rounds.h"

void twofish_encrypt_x2(const uint32_t* schedule, const KeyedTables* tables, const Block input[2],
                        Block output[2]) {
    encrypt_blocks(schedule, tables, input, output, 2);
}

void twofish_decrypt_x2(const uint32_t* schedule, const KeyedTables* tables, const Block input[2],
                        Block output[2]) {
    decrypt_blocks(schedule, tables, input, output, 2);
}
