/* What C11's atomics call on a core with no instruction for them. Nothing else runs here, so these
   need no lock. Their names are the compiler's own, so each is given as an assembler label. */
#include <stdbool.h>
#include <stdint.h>

#define ROUTINE(result, name, bytes, ...)                                                          \
    __attribute__((weak)) result name##bytes(__VA_ARGS__) __asm__("__atomic_" #name "_" #bytes);   \
    result name##bytes(__VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be in parentheses
#define UPDATE(name, bytes, type, new_value)                                                       \
    ROUTINE(type, name, bytes, volatile type* place, type value) {                                 \
        const type old = *place;                                                                   \
        *place = (type)(new_value);                                                                \
        return old;                                                                                \
    }

#define ATOMICS(bytes, type)                                                                       \
    ROUTINE(type, load, bytes, const volatile type* place) {                                       \
        return *place;                                                                             \
    }                                                                                              \
    ROUTINE(void, store, bytes, volatile type* place, type value) {                                \
        *place = value;                                                                            \
    }                                                                                              \
    ROUTINE(bool, compare_exchange, bytes, volatile type* place, type* expected, type value) {     \
        const type old = *place;                                                                   \
        const bool matches = old == *expected;                                                     \
        *(matches ? place : expected) = matches ? value : old;                                     \
        return matches;                                                                            \
    }                                                                                              \
    UPDATE(exchange, bytes, type, value)                                                           \
    UPDATE(fetch_add, bytes, type, old + value)                                                    \
    UPDATE(fetch_sub, bytes, type, old - value)                                                    \
    UPDATE(fetch_and, bytes, type, old& value)                                                     \
    UPDATE(fetch_or, bytes, type, old | value)                                                     \
    UPDATE(fetch_xor, bytes, type, old ^ value)                                                    \
    UPDATE(fetch_nand, bytes, type, ~(old & value))
// NOLINTEND(bugprone-macro-parentheses)

ATOMICS(1, uint8_t)
ATOMICS(2, uint16_t)
ATOMICS(4, uint32_t)
ATOMICS(8, uint64_t)
