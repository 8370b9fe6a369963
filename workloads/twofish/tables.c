#include "twofish.h"

__attribute__((aligned(512))) const uint8_t twofish_q[2 * 256] = {
#include "twofish_q.inc"
};

__attribute__((aligned(4096))) const uint32_t twofish_mds[4 * 256] = {
#include "twofish_mds.inc"
};
