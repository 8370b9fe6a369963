// The two custom instructions of EnSilica's white paper. No real ARM core has them. The built-in
// engine takes them as CDP on coprocessor 7, with core registers in the CRd, CRn and CRm fields.
#pragma once

#include "aes.h"

// The assembler's `cdp` accepts only coprocessor registers, so the word is built from the numbers
// of whichever registers the compiler names.
__asm__(".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12\n"
        ".set .Lnumber_r\\number, \\number\n"
        ".endr\n"
        ".set .Lnumber_sl, 10\n"
        ".set .Lnumber_fp, 11\n"
        ".set .Lnumber_ip, 12\n"
        ".set .Lnumber_lr, 14\n");

#define CDP(opc1, opc2, rd, rn, rm)                                                                \
    ".inst 0xee000700 | (" #opc1 " << 20) | (" #opc2 " << 5) | (.Lnumber_" rd                      \
    " << 12) | (.Lnumber_" rn " << 16) | .Lnumber_" rm

// Substitutes the four bytes of `word` in place and rotates it right. `bytes` must be a literal.
#define SUBSTITUTE_AND_ROTATE(word, bytes)                                                         \
    __asm__(CDP(0, bytes, "%0", "%1", "r0") : "=r"(word) : "r"(word))

INLINE uint32_t substitute_word(uint32_t word) {
    SUBSTITUTE_AND_ROTATE(word, 0);
    return word;
}

// first ^ xtime(first ^ second), on four bytes.
INLINE uint32_t mix_pair(uint32_t first, uint32_t second) {
    uint32_t result;
    __asm__(CDP(1, 0, "%0", "%1", "%2") : "=r"(result) : "r"(first), "r"(second));
    return result;
}
