#pragma once

#include <stdint.h>

/* Makes the path and the time depend on every bit of `operand`.

   The chip's routines branch on their operands or index tables with them, at other places than ours
   would. Each routine that does so there calls this here, so that no proof passes through it. */
static inline __attribute__((always_inline)) void branch_on(uint32_t operand) {
    for (int width = 16; width != 0; width /= 2) {
        operand ^= operand << width;
    }
    if (operand >> 31) {
        __asm__ volatile("nop; nop");
    }
}
