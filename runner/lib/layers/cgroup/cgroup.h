/* The cgroup layer limits memory and processes, and measures the whole process tree.
 *
 *   parent.c         finds the groups below which the runner may create its own
 *   systemd.c        obtains such a group from systemd
 *   groups.c         creates, locks, reuses and removes the groups
 *   limits.c         writes the limits
 *   accounting.c     reads CPU time, memory and events
 *   control_files.c  maps each control file to its names on cgroup v1 and v2
 */
#pragma once

#include "stockade.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Cgroup v1 has a hierarchy for each controller. Cgroup v2 uses only the first entry of an array
 * that is indexed by these values. */
enum cgroup_controller { CONTROLLER_MEMORY, CONTROLLER_PIDS, CONTROLLER_CPU, CONTROLLER_COUNT };

/* The groups below which a runner creates its own. */
struct cgroup_parent {
    char *delegated_path; /* from stockade_options.cgroup or $STOCKADE_CGROUP; else nullptr */
    bool is_located, is_known_v1, is_v2, has_swap;
    int directory_fds[CONTROLLER_COUNT];
    int service_lock_fd; /* open while the parent is the group of the service in systemd.h */
};

enum cgroup_file {
    CGROUP_MEMORY_TASKS, /* these three are in the order of enum cgroup_controller */
    CGROUP_PIDS_TASKS,
    CGROUP_CPU_TASKS,
    CGROUP_MEMORY_LIMIT,
    CGROUP_SWAP_LIMIT,
    CGROUP_MEMORY_CURRENT,
    CGROUP_MEMORY_PEAK,
    CGROUP_MEMORY_STAT,
    CGROUP_MEMORY_EVENTS,
    CGROUP_PIDS_LIMIT,
    CGROUP_PIDS_CURRENT,
    CGROUP_PIDS_EVENTS,
    CGROUP_CPU_TIME,
    CGROUP_FILE_COUNT,
};

struct cgroup_counters {
    uint64_t cpu_time_us, oom_kill_count, denied_fork_count;
};

/* The groups of one run. */
struct cgroup {
    bool is_v2, has_swap;
    struct {
        int directory_fd; /* holds an exclusive flock */
        unsigned index;   /* the N of its name, stockade-N */
    } groups[CONTROLLER_COUNT];
    int file_fds[CGROUP_FILE_COUNT]; /* opened on first use */
    bool can_reset_peak;
    struct cgroup_counters initial_counters;
    uint64_t memory_limit_bytes;
    uint64_t previous_cache_bytes, peak_with_cache_bytes;
};
