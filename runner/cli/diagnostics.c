#include "cli/diagnostics.h"

#include <stdio.h>
#include <string.h>

#include "cli/result.h"
#include "common/error.h"

void replace_control_characters(char *text, size_t length)
{
    unsigned char *bytes = (unsigned char *)text;

    for (size_t i = 0; i < length; i++) {
        /* The UTF-8 encoding of U+0080 to U+009F. */
        if (bytes[i] == 0xc2 && i + 1 < length && (bytes[i + 1] & 0xe0) == 0x80)
            bytes[i] = bytes[i + 1] = '?';
        if ((bytes[i] < ' ' && bytes[i] != '\t') || bytes[i] == 0x7f)
            bytes[i] = '?';
    }
}

int print_error(const struct stockade_error *error)
{
    struct stockade_error sanitized = *error;

    replace_control_characters(sanitized.message, strlen(sanitized.message));
    (void)fprintf(stderr, "stockade: %s\n", sanitized.message);
    return EXIT_ERROR;
}

int flush_stdout(void)
{
    struct stockade_error error;

    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_OK;
    error_set_errno(&error, "cannot write to standard output");
    return print_error(&error);
}
