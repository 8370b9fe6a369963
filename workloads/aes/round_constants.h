#pragma once

#include <stdint.h>

// Rcon of FIPS 197. The round number indexes it, so reading it gives nothing away.
static const uint8_t round_constants[10] = {
#include "aes_round_constants.inc"
};
