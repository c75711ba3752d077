#include "cli/array.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"

bool array_append(struct array *array, const void *item, size_t item_size,
                  struct stockade_error *error)
{
    size_t used_count = array->count + 1; /* includes the terminator */

    /* The capacity is not stored: it doubles whenever used_count reaches a power of two. */
    if ((used_count & (used_count - 1)) == 0) {
        void *items = reallocarray(array->items, 2 * used_count, item_size);
        if (!items)
            return error_set(error, "out of memory");
        array->items = items;
    }
    char *terminator = mempcpy((char *)array->items + array->count * item_size, item, item_size);
    memset(terminator, 0, item_size);
    array->count++;
    return true;
}

bool array_append_all(struct array *array, const struct array *source, size_t item_size,
                      struct stockade_error *error)
{
    for (size_t i = 0; i < source->count; i++)
        if (!array_append(array, (const char *)source->items + i * item_size, item_size, error))
            return false;
    return true;
}
