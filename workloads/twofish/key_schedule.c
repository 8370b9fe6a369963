#include "twofish.h"

// The function h has a stage for each 64 bits of key, and runs them from the highest down.
enum { MOST_STAGES = 4 };

// Which of q0 and q1 each byte of a word passes through before a stage adds its key word.
static const uint8_t STAGE_PERMUTATIONS[MOST_STAGES][4] = {
    {0, 0, 1, 1},
    {0, 1, 0, 1},
    {1, 1, 0, 0},
    {1, 0, 0, 1},
};

// What byte number `column` of its input adds to the result of h.
INLINE uint32_t h_column(int column, uint32_t byte, const uint32_t* keys, int stages) {
    UNROLLED for (int stage = MOST_STAGES - 1; stage >= 0; stage--) {
        if (stage < stages) {
            const uint8_t* q = twofish_q + 256 * STAGE_PERMUTATIONS[stage][column];
            byte = q[byte] ^ byte_of(keys[stage], column);
        }
    }
    return (twofish_mds + 256 * column)[byte];
}

// h of a word whose four bytes are equal.
INLINE uint32_t h(uint32_t byte, const uint32_t* keys, int stages) {
    uint32_t result = 0;
    UNROLLED for (int column = 0; column < 4; column++) {
        result ^= h_column(column, byte, keys, stages);
    }
    return result;
}

// The RS matrix times eight key bytes, found as the remainder of dividing them by the code's
// generator, x^4 + (a + 1/a) x^3 + a x^2 + (a + 1/a) x + 1, where a is 2 in GF(2^8) modulo 0x14d.
static uint32_t reed_solomon(uint32_t low, uint32_t high) {
    uint32_t remainder = high;
    ROLLED for (int step = 0; step < 8; step++) {
        const uint32_t top = remainder >> 24;
        const uint32_t doubled = top << 1 ^ (0x14d & -(top >> 7));
        const uint32_t outer = doubled ^ top >> 1 ^ (0xa6 & -(top & 1));
        remainder = remainder << 8 ^ low >> 24 ^ outer << 24 ^ doubled << 16 ^ outer << 8 ^ top;
        low <<= 8;
    }
    return remainder;
}

INLINE void expand(uint32_t* schedule, KeyedTables* tables, const uint32_t* key, int stages) {
    uint32_t even[MOST_STAGES], odd[MOST_STAGES], sbox_keys[MOST_STAGES];
    UNROLLED for (int i = 0; i < MOST_STAGES; i++) {
        if (i < stages) {
            even[i] = key[2 * i];
            odd[i] = key[2 * i + 1];
            sbox_keys[stages - 1 - i] = reed_solomon(even[i], odd[i]);
        }
    }
    ROLLED for (int i = 0; i < TWOFISH_KEY_WORDS; i += 2) {
        const uint32_t a = h(i, even, stages);
        const uint32_t b = rotate_left(h(i + 1, odd, stages), 8);
        schedule[i] = a + b;
        schedule[i + 1] = rotate_left(a + 2 * b, 9);
    }
    // Four entries at a time, so that their loads overlap.
    UNROLLED for (int column = 0; column < 4; column++) {
        uint32_t* entries = tables->columns + 256 * column;
        ROLLED for (int first = 0; first < 256; first += 4, entries += 4) {
            uint32_t e[4];
            UNROLLED for (int i = 0; i < 4; i++) {
                e[i] = h_column(column, first + i, sbox_keys, stages);
            }
            // All are ready before any is stored, so one STM can fill one write-buffer entry.
            __asm__("" : "+r"(entries), "+r"(e[0]), "+r"(e[1]), "+r"(e[2]), "+r"(e[3]));
            UNROLLED for (int i = 0; i < 4; i++) {
                entries[i] = e[i];
            }
        }
    }
}

// A function for each key size, so that no loop tests the size.
#define SEPARATE static __attribute__((noinline))

SEPARATE void expand_128(uint32_t* schedule, KeyedTables* restrict tables, const uint32_t* key) {
    expand(schedule, tables, key, 2);
}

SEPARATE void expand_192(uint32_t* schedule, KeyedTables* restrict tables, const uint32_t* key) {
    expand(schedule, tables, key, 3);
}

SEPARATE void expand_256(uint32_t* schedule, KeyedTables* restrict tables, const uint32_t* key) {
    expand(schedule, tables, key, 4);
}

void twofish_expand_key(uint32_t schedule[TWOFISH_KEY_WORDS], KeyedTables* tables,
                        const uint32_t* key, int key_bytes) {
    if (key_bytes == 16) {
        expand_128(schedule, tables, key);
    } else if (key_bytes == 24) {
        expand_192(schedule, tables, key);
    } else {
        expand_256(schedule, tables, key);
    }
}
