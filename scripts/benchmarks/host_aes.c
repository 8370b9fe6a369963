// For Valgrind: encrypts a zero block again and again under a zero key, and prints the last.
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/memcheck.h>

#include "../../workloads/aes/aes.h"

int main(int argument_count, char** arguments) {
    if (argument_count != 2) {
        return EXIT_FAILURE;
    }
    uint32_t key[4] = {0};
    VALGRIND_MAKE_MEM_UNDEFINED(key, sizeof key);
    uint32_t block[BLOCK_WORDS] = {0};
    Schedule schedule;
    aes_expand_key(&schedule, key, sizeof key);
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--) {
        aes_encrypt(&schedule, block, block);
    }
    VALGRIND_MAKE_MEM_DEFINED(block, sizeof block);
    for (int i = 0; i < 4 * BLOCK_WORDS; i++) {
        printf("%02x", byte_of(block[i / 4], i % 4));
    }
    return EXIT_SUCCESS;
}
