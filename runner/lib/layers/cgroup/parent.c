#include "lib/layers/cgroup/parent.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/sys.h"
#include "lib/layers/cgroup/control_files.h"
#include "lib/layers/cgroup/groups.h"
#include "lib/layers/cgroup/systemd.h"
#include "lib/layers/remedy.h"

/* A v2 group that contains processes cannot enable controllers for its children, so the caller
 * moves to this child group. */
#define SUPERVISOR_LEAF "stockade-supervisor"

bool cgroup_parent_init(struct cgroup_parent *parent, const char *delegated_path)
{
    *parent = (struct cgroup_parent){
        .delegated_path = delegated_path ? strdup(delegated_path) : nullptr,
        .directory_fds = {-1, -1, -1},
        .service_lock_fd = -1,
    };
    return !delegated_path || parent->delegated_path;
}

void cgroup_parent_close(struct cgroup_parent *parent)
{
    sys_close(&parent->service_lock_fd);
    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        sys_close(&parent->directory_fds[i]);
    free(parent->delegated_path);
}

struct membership {
    bool has_caller, has_others;
};

static bool record_member(pid_t pid, void *context)
{
    struct membership *membership = context;

    *(pid == getpid() ? &membership->has_caller : &membership->has_others) = true;
    return true;
}

static struct membership read_membership(int directory_fd)
{
    struct membership membership = {};

    cgroup_visit_ids(directory_fd, "cgroup.procs", record_member, &membership);
    return membership;
}

/* table is /proc/self/cgroup, with lines "ID:CONTROLLERS:PATH". controller is "" for cgroup v2. */
static bool find_own_path(const char *table, const char *controller, char path[PATH_MAX])
{
    for (const char *line = table, *end = nullptr; (end = strchr(line, '\n')); line = end + 1) {
        const char *first_colon = memchr(line, ':', (size_t)(end - line));
        const char *second_colon =
            first_colon ? memchr(first_colon + 1, ':', (size_t)(end - first_colon - 1)) : nullptr;

        if (second_colon && cgroup_list_contains(first_colon + 1, second_colon, controller, ',')) {
            (void)snprintf(path, PATH_MAX, "%.*s", (int)(end - second_colon - 1), second_colon + 1);
            return true;
        }
    }
    return false;
}

static int open_group(const char *controller, const char *path)
{
    char full_path[PATH_MAX];

    (void)snprintf(full_path, sizeof full_path, CGROUP_MOUNT "/%s%s", controller, path);
    return open(full_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool open_own_group(const char *controller, const char *path, int *directory_fd,
                           struct stockade_error *error)
{
    sys_close(directory_fd);
    if ((*directory_fd = open_group(controller, path)) >= 0)
        return true;
    error_set_errno(error, "cannot open the cgroup " CGROUP_MOUNT "/%s%s", controller, path);
    /* In a container without a cgroup namespace, path is the host's, and only a suffix of it is
     * below the mount point. */
    while (*path) {
        path = strchrnul(path + 1, '/');
        if ((*directory_fd = open_group(controller, path)) >= 0 &&
            read_membership(*directory_fd).has_caller)
            return true;
        sys_close(directory_fd);
    }
    return false;
}

static long enable_controllers(int directory_fd)
{
    if (cgroup_has_controllers(directory_fd))
        return 0;
    return sys_write_file(directory_fd, "cgroup.subtree_control", "+memory +pids");
}

static long move_caller_to_leaf(int directory_fd)
{
    if (mkdirat(directory_fd, SUPERVISOR_LEAF, 0755) < 0 && errno != EEXIST)
        return -errno;
    return sys_write_file(directory_fd, SUPERVISOR_LEAF "/cgroup.procs", "0");
}

/* path is the caller's own group, and may be modified. */
static bool locate_v2_parent(struct cgroup_parent *parent, char *path, bool may_start_service,
                             struct stockade_error *error)
{
    bool can_use_service =
        may_start_service && !parent->delegated_path && geteuid() == 0 && systemd_is_running();
    int *directory_fd = &parent->directory_fds[0];
    struct statfs file_system = {};

    if (parent->delegated_path) {
        path = parent->delegated_path;
        sys_close(directory_fd);
        if ((*directory_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
            return error_set_errno(error, "cannot open the cgroup %s", path);
    } else {
        char *last_slash = strrchr(path, '/');
        if (last_slash && strcmp(last_slash + 1, SUPERVISOR_LEAF) == 0)
            *last_slash = '\0';
        if (systemd_owns_group(path))
            return can_use_service
                       ? systemd_open_service(parent, error)
                       : error_set(error, "systemd has not delegated the cgroup %s", path);
        if (!open_own_group("", path, directory_fd, error))
            return false;
    }
    if (fstatfs(*directory_fd, &file_system) < 0 || file_system.f_type != CGROUP2_SUPER_MAGIC)
        return error_set(error, "%s is not on a cgroup v2 file system",
                         parent->delegated_path ? path : CGROUP_MOUNT);

    long status = enable_controllers(*directory_fd);
    if (status == -EBUSY && !parent->delegated_path && !read_membership(*directory_fd).has_others &&
        (status = move_caller_to_leaf(*directory_fd)) >= 0)
        status = enable_controllers(*directory_fd);
    if (status == -EBUSY && can_use_service)
        return systemd_open_service(parent, error);
    if (status == -EBUSY)
        return error_set(
            error, "the cgroup %s contains other processes, so it cannot limit child groups", path);
    if (status == -ENOENT)
        return error_set(error, "the cgroup %s lacks the memory and pids controllers", path);
    return check_status(status) ||
           error_set_errno(error, "cannot enable controllers in the cgroup %s", path);
}

static bool locate_parent(struct cgroup_parent *parent, bool may_start_service,
                          struct stockade_error *error)
{
    static const char *const v1_controllers[CONTROLLER_COUNT] = {"memory", "pids", "cpuacct"};
    char table[4096];
    char path[PATH_MAX];

    if (!check_status(sys_read_file(AT_FDCWD, "/proc/self/cgroup", table, sizeof table)))
        return error_set_errno(error, "cannot read /proc/self/cgroup");
    if (!parent->is_known_v1)
        parent->is_v2 = !find_own_path(table, v1_controllers[CONTROLLER_MEMORY], path);
    if (parent->is_v2)
        return find_own_path(table, "", path)
                   ? locate_v2_parent(parent, path, may_start_service, error)
                   : error_set(error, "this host has no memory cgroup");
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        if (!find_own_path(table, v1_controllers[i], path))
            return error_set(error, "this host has no %s cgroup", v1_controllers[i]);
        if (!open_own_group(v1_controllers[i], path, &parent->directory_fds[i], error))
            return false;
    }
    return true;
}

bool cgroup_locate_parent(struct cgroup_parent *parent, struct stockade_error *error)
{
    if (!parent->is_located || systemd_is_service_removed(parent)) {
        sys_close(&parent->service_lock_fd);
        parent->is_located = locate_parent(parent, true, error);
    }
    return parent->is_located || append_layer_remedy(error, STOCKADE_LAYER_CGROUP);
}

bool cgroup_detect_version(struct cgroup_parent *parent, struct stockade_error *error)
{
    struct statfs file_system = {};

    if (!parent->is_located)
        parent->is_known_v1 = statfs(CGROUP_MOUNT "/memory", &file_system) == 0 &&
                              file_system.f_type == CGROUP_SUPER_MAGIC;
    return parent->is_known_v1 || cgroup_locate_parent(parent, error);
}

bool cgroup_clean_parent(struct cgroup_parent *parent, struct stockade_error *error)
{
    /* If no parent is usable, no run has created a group there. */
    struct stockade_error ignored_error;
    bool is_located = locate_parent(parent, false, &ignored_error);

    for (size_t i = 0; is_located && i < CONTROLLER_COUNT && parent->directory_fds[i] >= 0; i++)
        cgroup_remove_idle_groups(parent->directory_fds[i]);
    return systemd_stop_service(parent, error);
}
