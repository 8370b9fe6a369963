#include "mars.h"

__attribute__((aligned(2048))) const uint32_t mars_sbox[512] = {
#include "mars_sbox.inc"
};
