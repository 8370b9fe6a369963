/* The table of routines for doubles. */
#include <stdint.h>

typedef uint64_t Real;
#define FORMAT DOUBLE
#define ENTRY(name) double_##name

#include "entries.h"

uint32_t double_to_float(Real x) {
    return packed(unpack(x), FLOAT);
}
