/* Finds every toolchain on the search path, for programs that execute other programs. */
#pragma once

#include "profile/discovery/runtime_search.h"
#include "profile/host_config.h"

struct toolchains {
    struct runtime_paths paths;
    /* The value of ${toolchain_path}: the directories that contain a tool, the configured ones and
     * those of DEFAULT_PATH, in the order of the search path. */
    char *path_variable;
    /* Consecutive pairs: a directory of shims, then a directory that one of its shims selects. */
    struct string_list shim_replacements;
};

/* search_path must start with config->search_path. Returns false if out of memory. The caller must
 * free toolchains in both cases. */
[[nodiscard]] bool toolchains_scan(struct toolchains *toolchains, struct trust *trust,
                                   const struct string_list *search_path,
                                   const struct host_config *config);

/* Returns path_variable with the selected directories inserted before each directory of shims,
 * because shims cannot run in a sandbox. The result is from malloc, or nullptr if out of memory. */
[[nodiscard]] char *toolchains_replace_shims(const struct toolchains *toolchains,
                                             const char *path_variable);

bool toolchains_have_same_paths(const struct toolchains *first, const struct toolchains *second);
void toolchains_free(struct toolchains *toolchains);
