// Three kinds of code: `mixed hash|sort|matrix ROUNDS` prints a checksum.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kWords = 4096, kSide = 48 };

static uint32_t words[kWords];
static uint32_t left[kSide][kSide], right[kSide][kSide], product[kSide][kSide];

static uint32_t fill(uint32_t* data, int count, uint32_t state) {
    for (int index = 0; index < count; ++index) {
        data[index] = state = state * 1664525 + 1013904223;
    }
    return state;
}

// Straight-line arithmetic, with lookups in a table.
static uint32_t hash(uint32_t state) {
    for (int index = 0; index < kWords; ++index) {
        state ^= words[index];
        state = (state >> 8) ^ words[state & 255];
        state = (state >> 8) ^ words[state & 255];
        state += (state << 7) | (state >> 25);
    }
    return state;
}

// Short blocks, and branches that depend on the data.
static void sort(uint32_t* data, int count) {
    while (count > 1) {
        const uint32_t pivot = data[count / 2];
        int low = 0;
        int high = count - 1;
        while (low <= high) {
            if (data[low] < pivot) {
                ++low;
            } else if (data[high] > pivot) {
                --high;
            } else {
                const uint32_t moved = data[low];
                data[low++] = data[high];
                data[high--] = moved;
            }
        }
        sort(data, high + 1);
        data += low;
        count -= low;
    }
}

// Multiplies, on more data than the cache holds.
static uint32_t multiply(uint32_t state) {
    state = fill(right[0], kSide * kSide, fill(left[0], kSide * kSide, state));
    for (int row = 0; row < kSide; ++row) {
        for (int column = 0; column < kSide; ++column) {
            uint32_t sum = 0;
            for (int step = 0; step < kSide; ++step) {
                sum += left[row][step] * right[step][column];
            }
            product[row][column] = sum;
        }
    }
    return state ^ product[state % kSide][state / kSide % kSide];
}

int main(int count, char** arguments) {
    uint32_t state = fill(words, kWords, 1);
    for (long round = count > 2 ? strtol(arguments[2], NULL, 10) : 0; round > 0; --round) {
        if (strcmp(arguments[1], "hash") == 0) {
            state = hash(state);
        } else if (strcmp(arguments[1], "sort") == 0) {
            state = fill(words, kWords, state);
            sort(words, kWords);
            state ^= words[state % kWords];
        } else {
            state = multiply(state);
        }
    }
    printf("%08x\n", (unsigned)state);
    return 0;
}
