#include "aes.h"

// The hardware routes whole pages to the mini-cache, so the linker keeps `.sbox*` on its own page.
__attribute__((section(".sbox.sbox"))) _Alignas(256) const uint8_t sbox[256] = {
#include "aes_sbox.inc"
};
