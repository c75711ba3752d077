#include "profile/yaml/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "common/error.h"

struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
    struct arena_block *block = calloc(1, saturating_add(sizeof *block, size));

    if (!block) {
        error_set(arena->error, "out of memory");
        return nullptr;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    char *text = nullptr;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        error_set(arena->error, "out of memory");
        return nullptr;
    }
    char *copy = arena_allocate(arena, (size_t)length + 1);
    if (copy)
        memcpy(copy, text, (size_t)length);
    free(text);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;

        free(arena->blocks);
        arena->blocks = next;
    }
}
