/* Parses the entries of "syscalls" into clauses. */
#pragma once

#include "profile/policy/policy.h"

/* Appends the clauses of one document's "syscalls" list, which may be absent, to policy->clauses.
 * Omits a clause that an earlier one makes unreachable. */
[[nodiscard]] bool parse_rules(struct policy *policy, const struct node *list);
