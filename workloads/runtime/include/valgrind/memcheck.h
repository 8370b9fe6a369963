// The requests to Valgrind's Memcheck with which code marks its secrets. `coldcache check` reads
// them too. Anywhere else, they are five instructions that change nothing.
#ifndef COLDCACHE_MEMCHECK_H
#define COLDCACHE_MEMCHECK_H

#if defined(__thumb__) && !defined(__thumb2__)
#error                                                                                             \
    "Valgrind's requests need ARM or Thumb-2 code. Use `secret` and `declassify` in the workload file."
#endif

static __inline__ int coldcache_request(unsigned request, const volatile void* start,
                                        unsigned size) {
    volatile unsigned words[6] = {request, (unsigned)start, size, 0, 0, 0};
    __asm__ volatile("mov r4, %0\n"
                     "mov r12, r12, ror #3\n"
                     "mov r12, r12, ror #13\n"
                     "mov r12, r12, ror #29\n"
                     "mov r12, r12, ror #19\n"
                     "orr r10, r10, r10"
                     :
                     : "r"(words)
                     : "r4", "memory");
    return 0;
}

#define VALGRIND_MAKE_MEM_UNDEFINED(start, size) coldcache_request(0x4D430001, start, size)
#define VALGRIND_MAKE_MEM_DEFINED(start, size) coldcache_request(0x4D430002, start, size)
#define VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(start, size)                                      \
    coldcache_request(0x4D43000B, start, size)
#define RUNNING_ON_VALGRIND 1

#endif
