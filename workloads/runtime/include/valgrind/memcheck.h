// The requests to Valgrind's Memcheck with which code marks its secrets, and tests them.
#ifndef COLDCACHE_MEMCHECK_H
#define COLDCACHE_MEMCHECK_H

#include <valgrind/valgrind.h>

#define COLDCACHE_MEMCHECK(number, start, second, third)                                           \
    coldcache_request(0x4D430000 + (number), (const volatile void*)(start), (unsigned)(second),    \
                      third)

#define VALGRIND_MAKE_MEM_NOACCESS(start, size) COLDCACHE_MEMCHECK(0, start, size, 0)
#define VALGRIND_MAKE_MEM_UNDEFINED(start, size) COLDCACHE_MEMCHECK(1, start, size, 0)
#define VALGRIND_MAKE_MEM_DEFINED(start, size) COLDCACHE_MEMCHECK(2, start, size, 0)
#define VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(start, size) COLDCACHE_MEMCHECK(11, start, size, 0)
#define VALGRIND_CHECK_MEM_IS_ADDRESSABLE(start, size) COLDCACHE_MEMCHECK(4, start, size, 0)
#define VALGRIND_CHECK_MEM_IS_DEFINED(start, size) COLDCACHE_MEMCHECK(5, start, size, 0)
#define VALGRIND_CHECK_VALUE_IS_DEFINED(value) COLDCACHE_MEMCHECK(5, &(value), sizeof(value), 0)
#define VALGRIND_GET_VBITS(start, bits, size) COLDCACHE_MEMCHECK(8, start, bits, size)
#define VALGRIND_SET_VBITS(start, bits, size) COLDCACHE_MEMCHECK(9, start, bits, size)

#endif
