#include "lib/layers/cgroup/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/sys.h"
#include "lib/layers/cgroup/control_files.h"

/* Until its exec, the launcher shares the caller's memory, and the OOM killer kills every process
 * that shares its victim's memory. The exec must therefore always fit. The supervisor enforces a
 * lower limit by sampling. */
static constexpr uint64_t MIN_MEMORY_LIMIT_BYTES = 8 << 20;
/* The largest number that pids.max accepts. */
static constexpr uint64_t MAX_PIDS_LIMIT = 4'194'304;

static long set_memory_limit(struct cgroup *cgroup, const char *limit_text)
{
    /* Cgroup v1 limits the sum of memory and swap. */
    const char *swap_limit_text = cgroup->is_v2 ? "0" : limit_text;
    long swap_status = cgroup_write_file(cgroup, CGROUP_SWAP_LIMIT, swap_limit_text);

    TRY(cgroup_write_file(cgroup, CGROUP_MEMORY_LIMIT, limit_text));
    /* Cgroup v1 rejects a sum that is below the memory limit in force. */
    if (swap_status == -EINVAL)
        swap_status = cgroup_write_file(cgroup, CGROUP_SWAP_LIMIT, swap_limit_text);
    /* The file is missing on a kernel without swap accounting. */
    if (swap_status != -ENOENT || (cgroup->is_v2 && cgroup->has_swap))
        TRY(swap_status);
    if (cgroup->is_v2 || !cgroup->has_swap)
        return 0;
    return sys_write_file(cgroup->groups[CONTROLLER_MEMORY].directory_fd, "memory.swappiness", "0");
}

bool cgroup_set_limits(struct cgroup *cgroup, const struct stockade_limits *limits,
                       struct stockade_error *error)
{
    char memory_text[24];
    char pids_text[24] = "max";

    cgroup->memory_limit_bytes = max_u64(limits->memory_bytes, MIN_MEMORY_LIMIT_BYTES);
    (void)snprintf(memory_text, sizeof memory_text, "%" PRIu64,
                   min_u64(cgroup->memory_limit_bytes, INT64_MAX));
    if (limits->processes <= MAX_PIDS_LIMIT)
        (void)snprintf(pids_text, sizeof pids_text, "%" PRIu64, limits->processes);
    if (!check_status(set_memory_limit(cgroup, memory_text)))
        return cgroup_set_file_error(cgroup, "set", CGROUP_MEMORY_LIMIT, error);
    return check_status(cgroup_write_file(cgroup, CGROUP_PIDS_LIMIT, pids_text)) ||
           cgroup_set_file_error(cgroup, "set", CGROUP_PIDS_LIMIT, error);
}
