/* The landlock layer denies files outside the path mappings, TCP, UDP, and signals and abstract
 * sockets that cross the sandbox's boundary, as far as the kernel's Landlock ABI supports each.
 * child/layers/landlock.c adds the rules. */
#pragma once

#include "lib/child/config.h"

/* *abi_version caches the kernel's version between calls, and is initially 0. */
[[nodiscard]] bool landlock_open_ruleset(struct landlock_ruleset *ruleset, long *abi_version,
                                         struct stockade_error *error);
