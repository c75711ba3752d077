#include "checked.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

uint64_t parse_number(const char *text)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (errno || *text < '0' || *text > '9' || *end)
        errx(2, "\"%s\" is not a number", text);
    return value;
}

void require_arguments(char *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!arguments[i])
            errx(2, "too few arguments: expected %zu, got %zu", count, i);
}

void exit_on_error(int error_number, const char *context)
{
    if (error_number)
        errx(1, "%s: %s", context, strerror(error_number));
}

void *allocate_array(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        err(1, "calloc");
    return memory;
}
