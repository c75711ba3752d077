/* A policy as a JSON tree, for "stockade profile show". */
#pragma once

#include <jansson.h>

#include "profile/policy/policy.h"

enum description_style {
    /* A valid profile without "extends". */
    DESCRIPTION_PROFILE,
    /* For programs: limits are integers, or null if unlimited, and "clauses" is added. */
    DESCRIPTION_NUMERIC,
};

/* Returns a new reference, or nullptr with policy->arena.error set. */
[[nodiscard]] json_t *describe_policy(struct policy *policy, enum description_style style);
