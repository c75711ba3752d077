/* The configuration of one sandbox. The supervisor writes it; init and the launcher only read it.
 *
 * The three processes run concurrently in one address space. The supervisor therefore fills in each
 * group of members before the event that its comment names, and does not change the group again
 * while a child may read it.
 */
#pragma once

#include <linux/filter.h>
#include <sys/types.h>

#include "common/string_list.h"
#include "lib/child/namespace_kind.h"
#include "stockade.h"

/* The program's default working directory. */
#define BOX_NAME "box"
#define BOX_PATH "/" BOX_NAME

static constexpr size_t STANDARD_STREAM_COUNT = 3;
static constexpr size_t MAX_PROGRAM_FDS = STANDARD_STREAM_COUNT + STOCKADE_MAX_EXTRA_FDS;
static constexpr size_t CGROUP_V1_HIERARCHY_COUNT = 3;

struct child_stacks {
    char init[128 * 1024];
    char launcher[128 * 1024];
    char vfork_helper[16 * 1024];
};

/* Properties of the host and of the calling process. */
struct host_properties {
    bool is_rootless;                    /* the caller is not root in the initial user namespace */
    bool dumps_to_pipe, dumps_to_socket; /* from kernel.core_pattern */
    int proc_fd;                         /* the caller's /proc */
    int caller_pidfd;
};

struct identity {
    uint32_t uid, gid;           /* as the program sees them */
    uint32_t host_uid, host_gid; /* as the host sees them */
    int user_namespace_fd;       /* with root: the namespace that the launcher joins */
    /* Rootless: the lines that init writes for its own user namespace. */
    char uid_map[40], gid_map[40];
};

struct landlock_ruleset {
    int fd;                  /* -1 without the landlock layer */
    uint64_t handled_rights; /* the file system rights that this kernel supports */
};

/* Values of the mount options "size" and "nr_inodes". */
struct tmpfs_options {
    char size[24], inode_count[24];
};

/* Everything that depends on the request. */
struct launch_config {
    struct stockade_limits limits; /* none is STOCKADE_DEFAULT */
    char *program;
    int program_fd;          /* without the mount layer: program, opened with O_PATH; else -1 */
    const char *search_path; /* the PATH in which to look up program; nullptr if it is a path */
    char **argv;
    struct string_list env;
    const char *workdir;
    int fds[MAX_PROGRAM_FDS]; /* fds[i] becomes descriptor i; each is at least MAX_PROGRAM_FDS */
    size_t fd_count;
    int cpu;                 /* the core to pin the program to, or -1 */
    bool hides_jvm_wrappers; /* a mount of the request covers one of jvm_wrappers */
};

struct sandbox_config {
    /* Before init starts. */
    unsigned layers; /* enum stockade_layer */
    struct host_properties host;
    pid_t supervisor_pid;
    int event_fd; /* an eventfd with which the children wake the supervisor */
    struct child_stacks *stacks;
    bool mounts_proc;
    bool resets_oom_score;
    bool reuses_namespaces; /* the program gets the slot's namespaces instead of new ones */
    int empty_mount_namespace_fd;
    struct tmpfs_options scratch_options;

    /* Before STAGE_SLOT_READY. */
    struct identity identity;
    int namespace_fds[SLOT_NAMESPACE_COUNT];
    struct sock_fprog seccomp_filter;
    struct landlock_ruleset landlock;
    int cgroup_v2_fd; /* the group's directory; -1 on cgroup v1 and without the cgroup layer */

    /* Before STAGE_PROFILE_READY. */
    struct string_list jvm_wrappers; /* pairs of a path and the script to mount over it */

    /* Before STAGE_REQUEST_READY. */
    int cgroup_v1_tasks_fds[CGROUP_V1_HIERARCHY_COUNT];
    struct launch_config launch;
};

/* Whether at least one of layers is enabled. */
static inline bool config_has_layer(const struct sandbox_config *config, unsigned layers)
{
    return (config->layers & layers) != 0;
}
