#include "lib/pool/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/error.h"
#include "common/sys.h"
#include "lib/layers/cgroup/parent.h"

static constexpr ino_t INITIAL_USER_NAMESPACE_INODE = 0xEFFFFFFD;

/* option, else the environment variable; nullptr if the selected value is empty. */
static const char *get_setting(const char *option, const char *variable_name)
{
    const char *value = option ? option : get_environment_variable(variable_name);

    return value && *value ? value : nullptr;
}

static char *select_state_directory(const char *option)
{
    const char *configured_path = get_setting(option, "STOCKADE_STATE_DIR");
    const char *runtime_directory = get_environment_variable("XDG_RUNTIME_DIR");
    char *path = nullptr;

    if (configured_path)
        return strdup(configured_path);
    if (geteuid() == 0)
        return strdup("/run/stockade");
    int length = runtime_directory ? asprintf(&path, "%s/stockade", runtime_directory)
                                   : asprintf(&path, "/tmp/stockade-%u", geteuid());
    return length < 0 ? nullptr : path;
}

bool host_init(struct host *host, const struct stockade_options *options)
{
    const char *cgroup_path = get_setting(options ? options->cgroup : nullptr, "STOCKADE_CGROUP");

    *host = (struct host){
        .log = options ? options->log : nullptr,
        .state_directory = select_state_directory(options ? options->state_dir : nullptr),
        .properties = {.proc_fd = -1, .caller_pidfd = -1},
        .empty_mount_namespace_fd = -1,
        .oom_score_fd = -1,
    };
    return cgroup_parent_init(&host->cgroup_parent, cgroup_path) && host->state_directory;
}

static bool read_core_pattern(struct host_properties *properties, struct stockade_error *error)
{
    char pattern[2];
    long status =
        sys_read_file(properties->proc_fd, "sys/kernel/core_pattern", pattern, sizeof pattern);

    /* The file is missing on a kernel without core dumps. */
    if (status != -ENOENT && !check_status(status))
        return error_set_errno(error, "cannot read /proc/sys/kernel/core_pattern");
    properties->dumps_to_pipe = pattern[0] == '|';
    properties->dumps_to_socket = pattern[0] == '@';
    return true;
}

bool host_open(struct host *host, struct stockade_error *error)
{
    struct host_properties *properties = &host->properties;
    struct stat user_namespace = {};
    struct sysinfo memory = {};

    if (properties->caller_pidfd >= 0)
        return true;
    if (host->state_directory[0] != '/')
        return error_set(error, "the state directory %s must be an absolute path",
                         host->state_directory);
    if (properties->proc_fd < 0 &&
        (properties->proc_fd = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_set_errno(error, "cannot open /proc");
    if (fstatat(properties->proc_fd, "self/ns/user", &user_namespace, 0) < 0)
        return error_set_errno(error, "cannot read /proc/self/ns/user") ||
               error_append_remedy(error, "mount /proc, on a kernel with user namespaces");
    if (sysinfo(&memory) < 0)
        return error_set_errno(error, "cannot read the size of the host's memory");
    if (!read_core_pattern(properties, error))
        return false;
    sys_close(&host->oom_score_fd);
    if (!check_status(sys_store_fd(
            &host->oom_score_fd, sys_open(properties->proc_fd, "self/oom_score_adj", O_RDONLY, 0))))
        return error_set_errno(error, "cannot open /proc/self/oom_score_adj");
    properties->is_rootless =
        geteuid() != 0 || user_namespace.st_ino != INITIAL_USER_NAMESPACE_INODE;
    host->memory_bytes = ((uint64_t)memory.totalram + memory.totalswap) * memory.mem_unit;
    host->cgroup_parent.has_swap = memory.totalswap > 0;
    return check_status(sys_store_fd(&properties->caller_pidfd, SYS(pidfd_open, getpid(), 0))) ||
           error_set_errno(error, "cannot open a pidfd");
}

bool host_has_adjusted_oom_score(const struct host *host)
{
    char score[8];

    (void)sys_read_text(host->oom_score_fd, score, sizeof score);
    return strcmp(score, "0\n") != 0;
}

void host_close(struct host *host)
{
    sys_close(&host->properties.proc_fd);
    sys_close(&host->properties.caller_pidfd);
    sys_close(&host->empty_mount_namespace_fd);
    sys_close(&host->oom_score_fd);
    cgroup_parent_close(&host->cgroup_parent);
    discovery_free(&host->discovery);
    free(host->state_directory);
}
