/* Host files that receive what a program wrote. output_file.c also defines stockade_open_output. */
#pragma once

#include <sys/stat.h>

#include "stockade.h"

static inline bool is_same_file(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool is_null_device(const struct stat *file);

/* Fails if file is one of request->protected_fds, which hold the caller's result and log. name is
 * the path or stream through which the program could write to file. */
[[nodiscard]] bool require_unprotected_file(const struct stockade_request *request,
                                            const struct stat *file, const char *name,
                                            struct stockade_error *error);
