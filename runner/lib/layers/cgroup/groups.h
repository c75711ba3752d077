/* The life cycle of the groups, which are named stockade-N and owned through an flock. A group is
 * reused only if it has no process and almost no charged memory. */
#pragma once

#include "lib/layers/cgroup/cgroup.h"

void cgroup_init(struct cgroup *cgroup);

/* Locks reusable groups below parent, or creates them. Groups that cgroup already owns are kept if
 * they are reusable. On cgroup v1, this also opens the "tasks" files. */
[[nodiscard]] bool cgroup_acquire(struct cgroup *cgroup, const struct cgroup_parent *parent,
                                  struct stockade_error *error);

/* Unlocks the groups, and leaves them for a later run. */
void cgroup_release(struct cgroup *cgroup);

/* Removes every group below parent_fd that no runner has locked. */
void cgroup_remove_idle_groups(int parent_fd);
