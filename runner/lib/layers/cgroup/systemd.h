/* systemd owns the cgroup v2 tree, except beneath a unit with Delegate=yes. It stops any other unit
 * in which the kernel kills a process for memory. Callers without a delegated group of their own
 * therefore share the group of one transient service, which the first of them starts. */
#pragma once

#include "lib/layers/cgroup/cgroup.h"

bool systemd_is_running(void);

/* Whether the group is in a unit that lacks delegation. path is as in /proc/self/cgroup. */
bool systemd_owns_group(const char *path);

/* Makes the shared service's group the parent of this runner's groups. */
[[nodiscard]] bool systemd_open_service(struct cgroup_parent *parent, struct stockade_error *error);

/* Whether that group has been removed, because the service was stopped. */
bool systemd_is_service_removed(const struct cgroup_parent *parent);

/* Stops the shared service, unless a runner is using it. */
[[nodiscard]] bool systemd_stop_service(struct cgroup_parent *parent, struct stockade_error *error);
