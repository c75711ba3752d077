#include "lib/layers/cgroup/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/sys.h"
#include "lib/layers/cgroup/accounting.h"
#include "lib/layers/cgroup/control_files.h"
#include "lib/layers/remedy.h"

static constexpr unsigned MAX_GROUPS = 4096;
static constexpr size_t GROUP_NAME_SIZE = 32;
/* The kernel frees the objects of an earlier run asynchronously, so a reused group may still be
 * charged for this much. */
static constexpr uint64_t MAX_RESIDUAL_BYTES = 1536 * 1024;

void cgroup_init(struct cgroup *cgroup)
{
    *cgroup = (struct cgroup){};
    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        cgroup->groups[i].directory_fd = -1;
    for (size_t i = 0; i < CGROUP_FILE_COUNT; i++)
        cgroup->file_fds[i] = -1;
}

static void release_group(struct cgroup *cgroup, enum cgroup_controller hierarchy)
{
    cgroup_close_files(cgroup, hierarchy);
    sys_close(&cgroup->groups[hierarchy].directory_fd);
}

void cgroup_release(struct cgroup *cgroup)
{
    for (enum cgroup_controller hierarchy = 0; hierarchy < CONTROLLER_COUNT; hierarchy++)
        release_group(cgroup, hierarchy);
}

static void format_group_name(char name[GROUP_NAME_SIZE], unsigned index)
{
    (void)snprintf(name, GROUP_NAME_SIZE, "stockade-%u", index);
}

/* Opens and locks a group. On failure, *directory_fd is -1. */
static long lock_group(int parent_fd, const char *name, int *directory_fd)
{
    TRY(sys_store_fd(directory_fd, sys_open(parent_fd, name, O_RDONLY | O_DIRECTORY, 0)));

    long status = SYS(flock, *directory_fd, LOCK_EX | LOCK_NB);
    if (status < 0)
        sys_close(directory_fd);
    return status;
}

static bool kill_process(pid_t pid, void *)
{
    if (pid > 0)
        (void)kill(pid, SIGKILL);
    return true;
}

/* directory_fd holds the lock. If that group is already removed, name refers to another runner's
 * group, which must stay. */
static bool remove_group(int parent_fd, const char *name, int directory_fd)
{
    if (faccessat(directory_fd, "cgroup.procs", F_OK, 0) < 0)
        return errno == ENOENT;
    cgroup_visit_ids(directory_fd, "cgroup.procs", kill_process, nullptr);
    return unlinkat(parent_fd, name, AT_REMOVEDIR) == 0;
}

/* Resets the memory peak. Returns false if an earlier run could affect this one's measurements. */
static bool reset_group(struct cgroup *cgroup, enum cgroup_controller hierarchy, bool is_new)
{
    uint64_t value = 0;

    if (hierarchy == CONTROLLER_MEMORY) {
        if (!is_new && (cgroup_read_value(cgroup, CGROUP_MEMORY_CURRENT, nullptr, &value) < 0 ||
                        value > MAX_RESIDUAL_BYTES))
            return false;
        cgroup->can_reset_peak = cgroup_write_file(cgroup, CGROUP_MEMORY_PEAK, "0") >= 0;
        if (!is_new && !cgroup->can_reset_peak)
            return false;
    }
    if (!is_new && hierarchy == cgroup_get_hierarchy(cgroup, CONTROLLER_PIDS))
        return cgroup_read_value(cgroup, CGROUP_PIDS_CURRENT, nullptr, &value) >= 0 && value == 0;
    return is_new || hierarchy != CONTROLLER_CPU || cgroup_open_file(cgroup, CGROUP_CPU_TIME) >= 0;
}

static long acquire_group(struct cgroup *cgroup, enum cgroup_controller hierarchy, int parent_fd)
{
    int *directory_fd = &cgroup->groups[hierarchy].directory_fd;
    unsigned *index = &cgroup->groups[hierarchy].index;
    char name[GROUP_NAME_SIZE];

    for (unsigned attempt = 0; attempt < 2 * MAX_GROUPS; attempt++) {
        bool is_new = false;
        format_group_name(name, *index);
        long status = *directory_fd >= 0 ? 0 : lock_group(parent_fd, name, directory_fd);
        if (status == -ENOENT) {
            status = SYS(mkdirat, parent_fd, name, 0700);
            if (status < 0 && status != -EEXIST)
                return status;
            is_new = status == 0;
            status = lock_group(parent_fd, name, directory_fd);
        }
        if (status >= 0 && reset_group(cgroup, hierarchy, is_new))
            return 0;
        if (status < 0 && status != -EWOULDBLOCK && status != -ENOENT)
            return status;
        if (status < 0 || !remove_group(parent_fd, name, *directory_fd))
            *index = (*index + 1) % MAX_GROUPS;
        release_group(cgroup, hierarchy);
    }
    return -EBUSY;
}

bool cgroup_acquire(struct cgroup *cgroup, const struct cgroup_parent *parent,
                    struct stockade_error *error)
{
    unsigned hierarchy_count = parent->is_v2 ? 1 : CONTROLLER_COUNT;

    cgroup->is_v2 = parent->is_v2;
    cgroup->has_swap = parent->has_swap;
    for (enum cgroup_controller hierarchy = 0; hierarchy < hierarchy_count; hierarchy++) {
        enum cgroup_file tasks_file = CGROUP_MEMORY_TASKS + hierarchy;

        if (!check_status(acquire_group(cgroup, hierarchy, parent->directory_fds[hierarchy])))
            return error_set_errno(error, "cannot create a cgroup for the run") ||
                   append_layer_remedy(error, STOCKADE_LAYER_CGROUP);
        if (!parent->is_v2 && !check_status(cgroup_open_file(cgroup, tasks_file)))
            return cgroup_set_file_error(cgroup, "open", tasks_file, error);
    }
    return cgroup_reset_accounting(cgroup, error);
}

void cgroup_remove_idle_groups(int parent_fd)
{
    char name[GROUP_NAME_SIZE];

    for (unsigned index = 0; index < MAX_GROUPS; index++) {
        AUTO_CLOSE int directory_fd = -1;
        format_group_name(name, index);
        if (lock_group(parent_fd, name, &directory_fd) >= 0)
            (void)remove_group(parent_fd, name, directory_fd);
    }
}
