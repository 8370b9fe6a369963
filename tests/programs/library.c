// Uses much of a C library, and prints what it finds. It reads its first argument, and its input.
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;

static int compare(const void* a, const void* b) {
    return (*(const int*)a > *(const int*)b) - (*(const int*)a < *(const int*)b);
}

static void descend(int depth) {
    if (depth == 20) {
        longjmp(escape, depth);
    }
    if (depth < 30) {
        descend(depth + 1);
    }
    puts("not reached");
}

static void sort(int count) {
    int* numbers = malloc(count * sizeof(int));
    unsigned state = count;
    for (int index = 0; index < count; ++index) {
        state = state * 1664525 + 1013904223;
        numbers[index] = (int)(state >> 8);
    }
    qsort(numbers, count, sizeof(int), compare);
    printf("%d %d %d\n", numbers[0], numbers[count / 2], numbers[count - 1]);
    free(numbers);
}

static void allocate(void) {
    for (size_t size = 1000; size < 3000000; size *= 5) {
        char* block = calloc(size, 1);
        const int was_zero = block[size / 2] == 0 && block[size - 1] == 0;
        memset(block, 'x', size);
        char* larger = realloc(block, 2 * size);
        printf("%d%c ", was_zero, larger == NULL ? '?' : larger[size - 1]);
        free(larger == NULL ? block : larger);
    }
}

static void copy_lines(FILE* file) {
    char line[80];
    while (file != NULL && fgets(line, sizeof line, file) != NULL) {
        printf("[%s]", line);
    }
}

static void use_files(const char* name) {
    FILE* file = fopen(name, "r");
    if (file == NULL || fseek(file, -4, SEEK_END) != 0) {
        abort();
    }
    printf("%ld ", ftell(file));
    copy_lines(file);
    fclose(file);
    for (int turn = 0; turn < 2; ++turn) {
        file = fopen("made.txt", turn == 0 ? "w" : "a");
        if (file != NULL) {
            fprintf(file, "turn %d\n", turn);
            fclose(file);
        }
    }
    file = fopen("made.txt", "r");
    if (file != NULL) {
        copy_lines(file);
        fclose(file);
    }
    printf("%d ", remove("made.txt"));
    file = fopen("made.txt", "r");
    if (file != NULL) {
        fclose(file);
    } else {
        printf("%d\n", errno == ENOENT);
    }
}

int main(int count, char** arguments) {
    for (int index = 1; index < count; ++index) {
        printf("<%s>", arguments[index]);
    }
    printf("%.10f %g %e\n", sqrt(count), exp(count * 10.5), strtod("1.25e-7", NULL) / count);
    sort(10);
    sort(5000);
    allocate();
    use_files(arguments[1]);
    copy_lines(stdin);
    const int depth = setjmp(escape);
    if (depth == 0) {
        descend(0);
    }
    fprintf(stderr, "depth %d\n", depth);
    return 22 + depth;
}
