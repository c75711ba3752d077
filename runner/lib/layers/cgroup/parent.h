/* Finds the groups below which the runner creates its own: a delegated group, the caller's own, or
 * that of the service in systemd.h. */
#pragma once

#include "lib/layers/cgroup/cgroup.h"

/* delegated_path may be nullptr. Returns false if memory is exhausted. */
[[nodiscard]] bool cgroup_parent_init(struct cgroup_parent *parent, const char *delegated_path);
void cgroup_parent_close(struct cgroup_parent *parent);

/* Opens parent->directory_fds, unless they are open and still valid. */
[[nodiscard]] bool cgroup_locate_parent(struct cgroup_parent *parent, struct stockade_error *error);

/* Determines the cgroup version; call it before any child process starts. On v2 it also locates the
 * parent, which may require that the caller is the only process in its group. */
[[nodiscard]] bool cgroup_detect_version(struct cgroup_parent *parent,
                                         struct stockade_error *error);

/* Removes the idle groups, and stops the systemd service if no runner uses it. */
[[nodiscard]] bool cgroup_clean_parent(struct cgroup_parent *parent, struct stockade_error *error);
