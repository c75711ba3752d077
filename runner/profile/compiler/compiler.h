/* Compiles a policy to a seccomp BPF filter.
 *
 * libseccomp does not order rules, and it generates an instruction for every system call; the
 * kernel takes longer to load a longer filter, in every run. So libseccomp compiles each clause
 * separately (clause.c), and compiler.c chains the results in order, below a binary search over
 * ranges of system call numbers. */
#pragma once

#include "profile/policy/policy.h"

/* Sets filter, filter_length and alters_namespaces of policy->profile. */
[[nodiscard]] bool compile_policy(struct policy *policy);
