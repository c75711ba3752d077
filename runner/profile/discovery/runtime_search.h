/* Collects the paths that a compiler or interpreter needs. It follows symbolic links, shims and
 * wrapper scripts by reading them, and executes nothing. */
#pragma once

#include "profile/discovery/layout.h"
#include "profile/discovery/trust.h"

/* The result of a search: paths to expose read-only. */
struct runtime_paths {
    /* Chosen by the caller or the administrator: exposed even if they are not world-readable. */
    struct string_list trusted;
    /* Modifiable by other users: exposed with their permissions unchanged. */
    struct string_list untrusted;
    struct string_list jdk_prefixes;
    struct string_list compiler_paths; /* the subset that belongs to C, C++ and Rust compilers */
    struct string_list visited;        /* installations and tools that need no second visit */
};

struct runtime_search {
    struct trust *trust;
    const struct string_list *search_path; /* see discovery_get_search_path */
    const char *const *environment;        /* the sandboxed program's; may be nullptr */
    bool with_tools;                       /* the program may execute other programs */
    struct runtime_paths *result_paths;
    const char *const *trusted_environment; /* the host configuration's; may be nullptr */
};

/* Adds the paths of installation. is_trusted selects the list of runtime_paths that gets them. */
void runtime_search_add_installation(const struct runtime_search *search,
                                     const struct installation *installation, bool is_trusted);

/* Adds tool_path, which is in a directory of the search path, and every installation that it refers
 * to. Returns false if the tool is not trusted or yields no paths. */
bool runtime_search_add_tool(const struct runtime_search *search, const char *tool_path);

/* False if a path was lost to an allocation failure. */
bool runtime_paths_are_complete(const struct runtime_paths *paths);
void runtime_paths_free(struct runtime_paths *paths);
