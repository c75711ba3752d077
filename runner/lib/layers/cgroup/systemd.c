#include "lib/layers/cgroup/systemd.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/sys.h"
#include "lib/child/host_command.h"
#include "lib/layers/cgroup/control_files.h"
#include "lib/layers/cgroup/groups.h"

#define SERVICE "stockade-runs.service"
#define SERVICE_GROUP CGROUP_MOUNT "/system.slice/" SERVICE
/* Contains the service's only process. Each runner that uses the service has a shared lock on it.
 */
#define SERVICE_LEAF SERVICE_GROUP "/main"
#define SYSTEM_COMMAND(...)                                                                        \
    ((const char *const[]){"/usr/bin/env", "PATH=/usr/bin:/bin:/run/current-system/sw/bin",        \
                           __VA_ARGS__, nullptr})

static constexpr uint64_t START_TIMEOUT_NS = 30 * NS_PER_SECOND;
static constexpr uint64_t START_RETRY_NS = 2 * NS_PER_SECOND;
static constexpr int POLL_INTERVAL_MS = 2;

bool systemd_is_running(void)
{
    return access("/run/systemd/system", F_OK) == 0;
}

static bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length > strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

/* Truncates path after its innermost unit, and returns that unit's name. */
static const char *truncate_to_unit(char *path)
{
    for (char *slash = nullptr; (slash = strrchr(path, '/')); *slash = '\0')
        if (has_suffix(slash, ".service") || has_suffix(slash, ".scope"))
            return slash + 1;
    return nullptr;
}

static bool has_delegation_xattr(const char *group)
{
    char value = 0;

    return (getxattr(group, "user.delegate", &value, 1) == 1 ||
            getxattr(group, "trusted.delegate", &value, 1) == 1) &&
           value == '1';
}

bool systemd_owns_group(const char *path)
{
    char group[PATH_MAX];
    char output[8];

    (void)snprintf(group, sizeof group, CGROUP_MOUNT "%s", path);
    const char *unit = truncate_to_unit(group);
    if (!unit || !systemd_is_running() || has_delegation_xattr(group))
        return false;
    if (geteuid() == 0)
        return true;
    /* The system manager gives a user write access only together with delegation. */
    const char *manager = strstr(group, "/user@");
    if (!manager || manager + 1 == unit)
        return access(group, W_OK) < 0;
    /* Older user managers do not mark their groups. */
    return run_host_command(SYSTEM_COMMAND("systemctl", "--user", "show", "--property=Delegate",
                                           "--value", "--", unit),
                            environ, output, sizeof output) != 0 ||
           strcmp(output, "yes\n") != 0;
}

static bool run_system_command(const char *const *argv, const char *action,
                               struct stockade_error *error)
{
    char output[256];
    long status = run_host_command(argv, environ, output, sizeof output);

    if (!check_status(status))
        return error_set_errno(error, "cannot %s " SERVICE, action);
    return status == 0 || error_set(error, "cannot %s " SERVICE ": %.*s", action,
                                    (int)strcspn(output, "\n"), output);
}

/* A unit needs a process to stay active. That process enables the controllers itself, because
 * systemd could not start it in a group that had them. */
static bool start_service(struct stockade_error *error)
{
    static const char script[] = "mkdir -pm 700 " SERVICE_LEAF " && "
                                 "echo 0 >" SERVICE_LEAF "/cgroup.procs && "
                                 "echo +memory +pids >" SERVICE_GROUP "/cgroup.subtree_control && "
                                 "exec sleep infinity";

    /* KillMode: stopping the service must not kill programs, which would then get a wrong verdict.
     */
    return run_system_command(
        SYSTEM_COMMAND(
            "systemd-run", "--quiet", "--collect", "--no-ask-password", "--unit", (SERVICE),
            "--slice=system.slice", "--description=Cgroups of Stockade's runs",
            "--property=Delegate=yes", "--property=TasksMax=infinity",
            "--property=KillMode=process", "--property=DefaultDependencies=no",
            "--property=CapabilityBoundingSet=", "--property=NoNewPrivileges=yes",
            "--setenv=PATH=/usr/bin:/bin:/run/current-system/sw/bin", "/bin/sh", "-c", script),
        "start", error);
}

/* Fails with ENOENT until the service is ready. */
static long lock_service(struct cgroup_parent *parent, int lock_operation)
{
    sys_close(&parent->directory_fds[0]);
    sys_close(&parent->service_lock_fd);
    TRY(sys_store_fd(&parent->directory_fds[0],
                     sys_open(AT_FDCWD, SERVICE_GROUP, O_PATH | O_DIRECTORY, 0)));
    if (!cgroup_has_controllers(parent->directory_fds[0]))
        return -ENOENT;
    /* A service that was stopped during a run leaves its group behind, without the leaf. */
    long status = SYS(mkdirat, AT_FDCWD, SERVICE_LEAF, 0700);
    TRY(status == -EEXIST ? 0 : status);
    TRY(sys_store_fd(&parent->service_lock_fd,
                     sys_open(AT_FDCWD, SERVICE_LEAF, O_RDONLY | O_DIRECTORY, 0)));
    TRY(SYS(flock, parent->service_lock_fd, lock_operation));
    return systemd_is_service_removed(parent) ? -ENOENT : 0;
}

bool systemd_open_service(struct cgroup_parent *parent, struct stockade_error *error)
{
    uint64_t deadline_ns = get_monotonic_ns() + START_TIMEOUT_NS;

    for (uint64_t retry_ns = 0; get_monotonic_ns() < deadline_ns;) {
        long status = lock_service(parent, LOCK_SH);
        if (status != -ENOENT && status != -ENODEV && status != -EINTR)
            return check_status(status) ||
                   error_set_errno(error, "cannot use the cgroup " SERVICE_GROUP);
        if (get_monotonic_ns() < retry_ns) {
            (void)poll(nullptr, 0, POLL_INTERVAL_MS);
            continue;
        }
        /* The unit already exists while another runner starts or stops it. */
        if (!start_service(error) && !strstr(error->message, "already"))
            return false;
        retry_ns = get_monotonic_ns() + START_RETRY_NS;
    }
    return error_set(error, SERVICE " did not become ready; see \"journalctl -u " SERVICE "\"");
}

bool systemd_is_service_removed(const struct cgroup_parent *parent)
{
    return parent->service_lock_fd >= 0 &&
           faccessat(parent->service_lock_fd, "cgroup.procs", F_OK, 0) < 0;
}

bool systemd_stop_service(struct cgroup_parent *parent, struct stockade_error *error)
{
    if (geteuid() != 0 || parent->delegated_path || lock_service(parent, LOCK_EX | LOCK_NB) < 0)
        return true;
    /* The group of a service that was stopped during a run has no unit to remove it. */
    if (rmdir(SERVICE_LEAF) == 0) {
        cgroup_remove_idle_groups(parent->directory_fds[0]);
        return rmdir(SERVICE_GROUP) == 0 || errno == ENOENT ||
               error_set_errno(error, "cannot remove the cgroup " SERVICE_GROUP);
    }
    return run_system_command(SYSTEM_COMMAND("systemctl", "--no-ask-password", "stop", (SERVICE)),
                              "stop", error);
}
