/* A compiled profile: the default limits, visible paths, environment and seccomp filter of a run.
 * loader.h describes how a YAML file becomes one. */
#pragma once

#include <linux/filter.h>

#include "profile/placeholders.h"
#include "stockade.h"

struct stockade_profile {
    const char *name;
    bool builtin;
    struct stockade_limits limits; /* no member is STOCKADE_DEFAULT */

    /* Each list ends with nullptr. */
    const char *const *paths;   /* absolute glob patterns, exposed read-only if they exist */
    const char *const *devices; /* such as /dev/null */
    const char *const *env;     /* "NAME=VALUE"; VALUE may contain placeholders */
    /* "PROGRAM=ARGUMENT": inserted before the request's arguments if the program's file name is
     * PROGRAM. ARGUMENT may contain placeholders. */
    const char *const *arguments;
    /* Messages that a language runtime prints on stderr when an allocation fails. */
    const char *const *memory_errors;

    bool proc;       /* mount a private /proc, and provide /dev/stdin, /dev/stdout and /dev/fd */
    bool runtime;    /* expose the installation of the program: see discovery/runtime.h */
    bool toolchains; /* expose every toolchain on the search path: see discovery/toolchains.h */

    /* The filter allows a system call that can leave state in a namespace after the run: sockets,
     * keyrings, io_uring, System V IPC or message queues. */
    bool alters_namespaces;
    const struct sock_filter *filter; /* returns only ALLOW, ERRNO and KILL_PROCESS */
    size_t filter_length;             /* in instructions */
};

/* Defined in the file that generate_builtins.c writes. The name of the last element is nullptr. */
extern const struct stockade_profile builtin_profiles[];

/* The built-in profile called name, in any letter case, or nullptr. */
const struct stockade_profile *profile_find_builtin(const char *name);

/* entry is "PROGRAM=ARGUMENT". Returns ARGUMENT if PROGRAM is the file name of program_path, else
 * nullptr. */
const char *profile_get_program_argument(const char *entry, const char *program_path);
