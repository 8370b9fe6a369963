/* The table of routines for floats. */
#include <stdint.h>

typedef uint32_t Real;
#define FORMAT FLOAT
#define ENTRY(name) float_##name

#include "entries.h"

uint64_t float_to_double(Real x) {
    return packed(unpack(x), DOUBLE);
}
