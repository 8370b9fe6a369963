/* The search of a table in header.S. */
#include <stdint.h>

typedef struct {
    uint16_t code;
    uint16_t address;
} Entry;

uint32_t table_lookup(const Entry* entry, uint32_t code) {
    for (; entry->code != 0; entry++) {
        if (entry->code == code) {
            return entry->address;
        }
    }
    return 0;
}
