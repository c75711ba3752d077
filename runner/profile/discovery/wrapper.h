/* Parses a wrapper script, such as
 *
 *     #!/bin/sh
 *     home=$(dirname "$0")/../gcc-16
 *     exec "$home/bin/gcc" --sysroot=/ "$@"
 *
 * without executing it. Only quoting, variables and the script's own directory are evaluated.
 */
#pragma once

#include "common/string_list.h"

struct wrapper {
    /* The absolute paths that appear in the script, including that of its interpreter. */
    struct string_list paths;
    /* It is a shell script that only sets variables and passes its arguments to one program, so
     * executing command with the variables in exports is equivalent to executing the script. */
    bool is_simple;
    struct string_list command; /* the program and its arguments, without the final "$@" */
    struct string_list exports; /* "NAME=VALUE" */
};

/* text must start with "#!". environment is the one that the script would inherit, or nullptr. */
void wrapper_parse(struct wrapper *wrapper, const char *script_path, const char *text,
                   const char *const *environment);
void wrapper_free(struct wrapper *wrapper);
