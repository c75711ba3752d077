/* Parses a profile and the chain of profiles that it extends. */
#pragma once

#include "profile/policy/policy.h"

/* Reads a built-in profile or a file into policy, which must be empty. */
[[nodiscard]] bool parse_policy(struct policy *policy, const char *name_or_path);
