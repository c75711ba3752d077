#include "lib/child/layers/cgroup.h"

/* A thread that moves itself through "tasks" avoids a global lock in the kernel. */
long cgroup_join_v1(const struct sandbox_config *config, struct shared_state *)
{
    if (config->cgroup_v2_fd >= 0)
        return 0;
    for (size_t i = 0; i < CGROUP_V1_HIERARCHY_COUNT; i++)
        TRY(sys_write_text(config->cgroup_v1_tasks_fds[i], "0"));
    return 0;
}
