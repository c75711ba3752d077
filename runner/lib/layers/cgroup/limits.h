/* Passes the limits on memory and processes to the kernel. */
#pragma once

#include "lib/layers/cgroup/cgroup.h"

[[nodiscard]] bool cgroup_set_limits(struct cgroup *cgroup, const struct stockade_limits *limits,
                                     struct stockade_error *error);
