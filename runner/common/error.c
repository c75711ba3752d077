#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats the calling function's format and variable arguments into the first size bytes of text.
 */
#define FORMAT_ARGUMENTS(text, size)                                                               \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        if (vsnprintf(text, size, format, arguments) < 0)                                          \
            (text)[0] = '\0';                                                                      \
        va_end(arguments);                                                                         \
    } while (0)

bool error_set(struct stockade_error *error, const char *format, ...)
{
    int saved_errno = errno;
    struct stockade_error formatted; /* an argument may point into error->message */

    FORMAT_ARGUMENTS(formatted.message, sizeof formatted.message);
    memcpy(error->message, formatted.message, strlen(formatted.message) + 1);
    return fail_with_errno(saved_errno);
}

bool error_set_errno(struct stockade_error *error, const char *format, ...)
{
    const char *description = strerrordesc_np(errno);
    char operation[sizeof error->message - 64]; /* a long path must not truncate the description */

    FORMAT_ARGUMENTS(operation, sizeof operation);
    return error_set(error, "%s: %s", operation, description ? description : "unknown error");
}

bool error_append_remedy(struct stockade_error *error, const char *format, ...)
{
    char remedy[sizeof error->message];

    FORMAT_ARGUMENTS(remedy, sizeof remedy);
    return error_set(error, "%s; %s", error->message, remedy);
}

bool error_prepend_context(struct stockade_error *error, const char *format, ...)
{
    char context[128];

    FORMAT_ARGUMENTS(context, sizeof context);
    return error_set(error, "%s: %s", context, error->message);
}

bool fail_with_errno(int error_number)
{
    errno = error_number;
    return false;
}

bool check_status(long status)
{
    return status >= 0 || fail_with_errno((int)-status);
}
