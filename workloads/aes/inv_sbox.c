#include "aes.h"

// The hardware routes whole pages to the mini-cache, so the linker keeps `.sbox*` on its own page.
__attribute__((section(".sbox.inv_sbox"))) _Alignas(256) const uint8_t inv_sbox[256] = {
#include "aes_inv_sbox.inc"
};
