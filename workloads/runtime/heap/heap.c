// A first-fit allocator, for sources whose workload file gives a `heap`.
#include <stddef.h>
#include <stdint.h>

void* memcpy(void* to, const void* from, size_t size);
void* memset(void* to, int byte, size_t size);

typedef struct Chunk {
    size_t size;        // with this header
    struct Chunk* next; // the next free one, by address
} Chunk;

// coldcache fills these in. Nothing is mapped at `guard`, so a store there names the cause.
struct {
    char *unused, *end;
    volatile char* guard;
} __coldcache_heap;

static Chunk* free_chunks;

void* malloc(size_t size) {
    const size_t needed = size > SIZE_MAX / 2 ? SIZE_MAX : (size + sizeof(Chunk) + 7) & ~7U;
    for (Chunk** link = &free_chunks; *link != NULL; link = &(*link)->next) {
        Chunk* const chunk = *link;
        if (chunk->size < needed) {
            continue;
        }
        *link = chunk->next;
        if (chunk->size > needed) {
            Chunk* const rest = (Chunk*)((char*)chunk + needed);
            *rest = (Chunk){chunk->size - needed, chunk->next};
            chunk->size = needed;
            *link = rest;
        }
        return chunk + 1;
    }
    if (needed > (size_t)(__coldcache_heap.end - __coldcache_heap.unused)) {
        *__coldcache_heap.guard = 0;
    }
    Chunk* const chunk = (Chunk*)__coldcache_heap.unused;
    __coldcache_heap.unused += needed;
    chunk->size = needed;
    return chunk + 1;
}

static char* end_of(Chunk* chunk) {
    return (char*)chunk + chunk->size;
}

void free(void* pointer) {
    if (pointer == NULL) {
        return;
    }
    Chunk* chunk = (Chunk*)pointer - 1;
    Chunk** link = &free_chunks;
    while (*link != NULL && end_of(*link) < (char*)chunk) {
        link = &(*link)->next;
    }
    Chunk* after = *link;
    if (after != NULL && end_of(after) == (char*)chunk) {
        after->size += chunk->size;
        chunk = after;
        after = after->next;
    }
    if ((char*)after == end_of(chunk) && after != NULL) {
        chunk->size += after->size;
        after = after->next;
    }
    chunk->next = after;
    *link = chunk;
    if (end_of(chunk) == __coldcache_heap.unused) {
        __coldcache_heap.unused = (char*)chunk;
        *link = NULL;
    }
}

void* calloc(size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        total = SIZE_MAX;
    }
    return memset(malloc(total), 0, total);
}

void* realloc(void* pointer, size_t size) {
    const size_t old = pointer == NULL ? 0 : ((Chunk*)pointer - 1)->size - sizeof(Chunk);
    if (pointer != NULL && size <= old) {
        return pointer;
    }
    void* const moved = malloc(size);
    if (pointer != NULL) {
        memcpy(moved, pointer, old);
        free(pointer);
    }
    return moved;
}
