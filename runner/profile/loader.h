/* Loads a profile from YAML. The stages, by directory:
 *
 *     yaml/       text -> tree of nodes
 *     policy/     the trees of the profile and of those that it extends -> struct policy
 *     compiler/   struct policy -> BPF filter
 *
 * export/ writes the result as YAML, JSON, BPF or OCI JSON.
 */
#pragma once

#include "profile/policy/policy.h"

/* Parses and compiles a built-in profile or a file. Returns nullptr on failure. Release the result
 * with policy_free. */
[[nodiscard]] struct policy *load_policy(const char *name_or_path, struct stockade_error *error);
