/* A dynamic array. It is empty when zero-initialized; release it with free(array.items). */
#pragma once

#include "stockade.h"

struct array {
    void *items; /* followed by one zeroed item, so an array of strings ends with nullptr */
    size_t count;
};

/* item_size must be the same in every call for one array. */
[[nodiscard]] bool array_append(struct array *array, const void *item, size_t item_size,
                                struct stockade_error *error);
[[nodiscard]] bool array_append_all(struct array *array, const struct array *source,
                                    size_t item_size, struct stockade_error *error);
