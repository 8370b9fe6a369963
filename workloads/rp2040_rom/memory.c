/* Filling and copying. As on the chip, sizes and alignments decide the path, and data does not. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) Word;

typedef struct __attribute__((may_alias)) {
    Word words[4];
} Block;

/* The chip copies less than this by bytes, even in memcpy44. */
enum { SHORT_COPY = 8 };

static size_t misalignment(const void* pointer) {
    return (uintptr_t)pointer % sizeof(Word);
}

void* memset4(void* destination, int value, size_t size) {
    const Word word = (uint8_t)value * 0x01010101U;
    uint8_t* to = destination;
    for (; size >= sizeof(Block); size -= sizeof(Block), to += sizeof(Block)) {
        *(Block*)to = (Block){{word, word, word, word}};
    }
    for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word)) {
        *(Word*)to = word;
    }
    while (size--) {
        *to++ = (uint8_t)value;
    }
    return destination;
}

void* memset(void* destination, int value, size_t size) {
    uint8_t* to = destination;
    for (; size != 0 && misalignment(to) != 0; size--) {
        *to++ = (uint8_t)value;
    }
    memset4(to, value, size);
    return destination;
}

void* memcpy44(void* destination, const void* source, size_t size) {
    uint8_t* to = destination;
    const uint8_t* from = source;
    if (size >= SHORT_COPY) {
        for (; size >= sizeof(Block); size -= sizeof(Block)) {
            *(Block*)to = *(const Block*)from;
            to += sizeof(Block);
            from += sizeof(Block);
        }
        for (; size >= sizeof(Word); size -= sizeof(Word)) {
            *(Word*)to = *(const Word*)from;
            to += sizeof(Word);
            from += sizeof(Word);
        }
    }
    while (size--) {
        to[size] = from[size];
    }
    return destination;
}

void* memcpy(void* destination, const void* source, size_t size) {
    uint8_t* to = destination;
    const uint8_t* from = source;
    if (misalignment(to) != misalignment(from)) {
        while (size--) {
            to[size] = from[size];
        }
        return destination;
    }
    for (; size != 0 && misalignment(to) != 0; size--) {
        *to++ = *from++;
    }
    memcpy44(to, from, size);
    return destination;
}
