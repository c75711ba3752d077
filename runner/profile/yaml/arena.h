/* An arena allocator for the data of one document. A function that takes an arena reports failure
 * in arena->error. */
#pragma once

#include "stockade.h"

struct arena {
    struct arena_block *blocks;
    struct stockade_error *error;
    const char *document_type; /* for messages: "profile" or "host configuration" */
};

/* Returns size zeroed bytes, or nullptr if out of memory. */
[[nodiscard]] void *arena_allocate(struct arena *arena, size_t size);

/* Returns the formatted string, or nullptr if out of memory. */
[[nodiscard, gnu::format(printf, 2, 3)]]
char *arena_format(struct arena *arena, const char *format, ...);

/* Frees every allocation of the arena. */
void arena_free(struct arena *arena);
