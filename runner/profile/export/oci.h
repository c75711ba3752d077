/* Writes a policy as the seccomp object of the OCI runtime specification.
 *
 * That format has neither an order among rules nor a per-call default, so the argument space of
 * each system call is partitioned into patterns that do not overlap. */
#pragma once

#include <stdio.h>

#include "profile/policy/policy.h"

/* On failure, sets policy->arena.error, unless it was writing to output that failed. */
[[nodiscard]] bool write_oci_json(FILE *output, struct policy *policy);
