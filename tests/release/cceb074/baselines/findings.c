#include <stdint.h>

static const uint8_t sbox[256] = {99, 124, 119, 123};
static volatile uint8_t sink;

int lookup(const uint8_t* key) {
    return sbox[key[0] ^ key[1]]; /* a leak */
}

int cancelled(const uint8_t* key) {
    volatile uint8_t copy = key[0];
    return sbox[(uint8_t)(copy - key[0])]; // a suspect: the index is always 0
}

__attribute__((noinline)) static int called(uint8_t index) {
    return sbox[index];
}

static inline int inlined(uint8_t index) {
    return sbox[index ^ 1];
}

int helpers(const uint8_t* key) {
    int sum = called(key[0]);
    sum += 3 * called(key[1]);
    sum ^= inlined(key[2]);
    sum += inlined(key[3]);
    return sum;
}

void equal_lines(const uint8_t* key) {
    sink = sbox[*key++];
    sink = sbox[*key++];
}

void branch(const uint8_t* key) {
    for (int left = key[0] & 7; left; left--) {
        sink = 0;
    }
}

uint32_t multiply(const uint32_t* key) {
    return key[0] * key[1];
}
