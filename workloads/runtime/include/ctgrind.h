// ctgrind's names for the same requests.
#ifndef COLDCACHE_CTGRIND_H
#define COLDCACHE_CTGRIND_H

#include <valgrind/memcheck.h>

#define ct_poison(start, size) VALGRIND_MAKE_MEM_UNDEFINED(start, size)
#define ct_unpoison(start, size) VALGRIND_MAKE_MEM_DEFINED(start, size)

#endif
