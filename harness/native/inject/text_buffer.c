#include "text_buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void append_text(struct text_buffer *buffer, const char *format, ...)
{
    char *end = buffer->data + buffer->length;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(end, TEXT_BUFFER_SIZE - buffer->length, format, arguments) > 0)
        buffer->length += strlen(end);
    va_end(arguments);
}
