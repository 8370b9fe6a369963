/* The part of <string.h> that the runtime provides. */
#ifndef COLDCACHE_STRING_H
#define COLDCACHE_STRING_H

#include <stddef.h>

void* memcpy(void* destination, const void* source, size_t size);
void* memmove(void* destination, const void* source, size_t size);
void* memset(void* destination, int value, size_t size);
int memcmp(const void* left, const void* right, size_t size);
size_t strlen(const char* text);

#endif
