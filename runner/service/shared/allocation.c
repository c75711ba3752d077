#include "service/shared/allocation.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *abort_if_null(void *pointer)
{
    if (!pointer)
        abort();
    return pointer;
}

void *allocate_zeroed(size_t size)
{
    return abort_if_null(calloc(1, size));
}

char *duplicate_string(const char *text)
{
    return abort_if_null(strdup(text));
}

char *format_string(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);
    return text;
}

void free_indirect(void *pointer_address)
{
    free(*(void **)pointer_address);
}
