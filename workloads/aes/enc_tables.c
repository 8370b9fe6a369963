#include "ttable.h"

_Alignas(4096) const uint32_t enc_table[FOUR_TABLES] = {
#include "aes_enc_tables.inc"
};
