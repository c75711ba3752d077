/* Resolves the program of a request to the command to execute and the installation to expose. */
#pragma once

#include "profile/discovery/runtime_search.h"

struct runtime_command {
    char program[PATH_MAX];       /* never a version manager's shim */
    struct string_list arguments; /* from a wrapper script; they precede the request's arguments */
    struct string_list exports;   /* "NAME=VALUE", from a wrapper script */
    /* A directory that the program needs, but that is not exposed because only an untrusted file
     * refers to it. Empty if there is none. */
    char unexposed_path[PATH_MAX];
};

/* Fills in command, and adds the program's installation to the result of search. program_path is
 * absolute and may be untrusted. A program that belongs to no known runtime is left unchanged and
 * adds no paths. */
[[nodiscard]] bool runtime_resolve_command(const struct runtime_search *search,
                                           const char *program_path,
                                           struct runtime_command *command,
                                           struct stockade_error *error);

void runtime_command_free(struct runtime_command *command);
