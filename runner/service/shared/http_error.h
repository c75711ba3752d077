/* The cause of a request's failure, and the HTTP status of its response. */
#pragma once

#include "common/error.h"

struct http_error {
    int status; /* 0 if there is no error */
    struct stockade_error cause;
};

/* Sets error->status, and returns error->cause for a function of common/error.h to write. */
static inline struct stockade_error *http_error_set_status(struct http_error *error, int status)
{
    error->status = status;
    return &error->cause;
}

/* Like error_set and error_set_errno, these return false. The second sets status 500. */
#define http_error_set(error, status, ...)                                                         \
    error_set(http_error_set_status(error, status), __VA_ARGS__)
#define http_error_set_errno(error, ...)                                                           \
    error_set_errno(http_error_set_status(error, 500), __VA_ARGS__)
