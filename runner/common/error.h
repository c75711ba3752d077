/* The error convention: a function that fails sets error->message and returns false. The functions
 * here that write a message return false and preserve errno, so that a caller can write
 *
 *     return operation() || error_set_errno(error, "cannot ...");
 */
#pragma once

#include "stockade.h"

[[gnu::format(printf, 2, 3)]]
bool error_set(struct stockade_error *error, const char *format, ...);

/* Like error_set, and appends ": " and the description of errno. */
[[gnu::format(printf, 2, 3)]]
bool error_set_errno(struct stockade_error *error, const char *format, ...);

/* Appends "; " and the formatted remedy to the current message. */
[[gnu::format(printf, 2, 3)]]
bool error_append_remedy(struct stockade_error *error, const char *format, ...);

/* Inserts the formatted context and ": " before the current message. */
[[gnu::format(printf, 2, 3)]]
bool error_prepend_context(struct stockade_error *error, const char *format, ...);

static inline bool error_is_set(const struct stockade_error *error)
{
    return error->message[0] != '\0';
}

/* Sets errno to error_number and returns false. */
bool fail_with_errno(int error_number);

/* Converts a status of sys.h: true if it is not negative, else false with errno set. */
[[nodiscard]] bool check_status(long status);
