#include "ttable.h"

_Alignas(4096) const uint32_t dec_table[FOUR_TABLES] = {
#include "aes_dec_tables.inc"
};
