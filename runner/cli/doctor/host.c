#include "cli/doctor/host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/sys.h"
#include "stockade.h"

static bool has_cap_sys_admin(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & 1U << CAP_SYS_ADMIN;
}

static void inspect_cgroups(struct host_info *host)
{
    struct statfs mount;

    if (statfs("/sys/fs/cgroup", &mount) == 0 && mount.f_type == CGROUP2_SUPER_MAGIC)
        host->cgroup_version = 2;
    else if (statfs("/sys/fs/cgroup/memory", &mount) == 0 && mount.f_type == CGROUP_SUPER_MAGIC)
        host->cgroup_version = 1;
    host->is_cgroup_read_only = host->cgroup_version && mount.f_flags & ST_RDONLY;
}

void inspect_host(struct host_info *host)
{
    long abi = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);

    *host = (struct host_info){.landlock_abi = abi > 0 ? (int)abi : 0, .landlock_errno = errno};
    (void)uname(&host->uname); /* fails only for an invalid address */
    host->is_root = geteuid() == 0;
    host->has_cap_sys_admin = has_cap_sys_admin();
    host->has_seccomp_filter = prctl(PR_GET_SECCOMP) > 0;
    inspect_cgroups(host);
}

static bool is_sysctl_equal(const char *path, const char *expected)
{
    char actual[32];

    return sys_read_file(AT_FDCWD, path, actual, sizeof actual) >= 0 &&
           strcmp(actual, expected) == 0;
}

#define NAMESPACE_LIMIT(layer, type)                                                               \
    {layer, "/proc/sys/user/max_" type "_namespaces",                                              \
     "run \"sysctl -w user.max_" type "_namespaces=15000\""}

static const struct namespace_limit {
    unsigned layer;
    char sysctl_path[36], remedy[56];
} NAMESPACE_LIMITS[] = {
    NAMESPACE_LIMIT(STOCKADE_LAYER_USER, "user"),   NAMESPACE_LIMIT(STOCKADE_LAYER_MOUNT, "mnt"),
    NAMESPACE_LIMIT(STOCKADE_LAYER_NETWORK, "net"), NAMESPACE_LIMIT(STOCKADE_LAYER_PID, "pid"),
    NAMESPACE_LIMIT(STOCKADE_LAYER_IPC, "ipc"),     NAMESPACE_LIMIT(STOCKADE_LAYER_IPC, "uts"),
};

static const char *get_namespace_remedy(const struct host_info *host, unsigned layer)
{
    for (size_t i = 0; i < ARRAY_SIZE(NAMESPACE_LIMITS); i++) {
        const struct namespace_limit *limit = &NAMESPACE_LIMITS[i];
        bool is_required =
            limit->layer == layer || (limit->layer == STOCKADE_LAYER_USER && !host->is_root);

        if (is_required && is_sysctl_equal(limit->sysctl_path, "0\n"))
            return limit->remedy;
    }
    if (host->is_root && !host->has_cap_sys_admin)
        return "grant CAP_SYS_ADMIN (Docker: --cap-add SYS_ADMIN)";
    if (!host->is_root && is_sysctl_equal("/proc/sys/kernel/unprivileged_userns_clone", "0\n"))
        return "run \"sysctl -w kernel.unprivileged_userns_clone=1\", or run as root";
    if (!host->is_root &&
        is_sysctl_equal("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"))
        return "run \"sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\", give stockade an "
               "AppArmor profile with \"userns,\", or run as root";
    if (host->has_seccomp_filter)
        return "disable the seccomp filter that this process inherits (Docker: --security-opt "
               "seccomp=unconfined --security-opt apparmor=unconfined)";
    return "run outside any chroot, with a writable $STOCKADE_STATE_DIR, and with no AppArmor or "
           "SELinux policy that forbids namespaces and mounts (Docker: --security-opt "
           "apparmor=unconfined)";
}

static const char *get_cgroup_remedy(const struct host_info *host)
{
    if (host->cgroup_version == 0)
        return "run \"mount -t cgroup2 none /sys/fs/cgroup\"";
    if (host->is_cgroup_read_only && host->cgroup_version == 2)
        return "run \"mount -o remount,rw /sys/fs/cgroup\" (in a container this needs "
               "CAP_SYS_ADMIN)";
    if (host->is_cgroup_read_only)
        return "run \"mount -o remount,bind,rw /sys/fs/cgroup/NAME\" for memory, pids and cpuacct "
               "(in a container this needs CAP_SYS_ADMIN)";
    if (host->cgroup_version == 1 && host->is_root)
        return "mount the memory, pids and cpuacct controllers under /sys/fs/cgroup";
    if (host->cgroup_version == 1)
        return "as root, create a cgroup under each of /sys/fs/cgroup/memory, pids and cpuacct, "
               "chown -R it to your user and move your shell into it";
    if (host->is_root)
        return "set STOCKADE_CGROUP to an empty cgroup that has the memory and pids controllers, "
               "or run where systemd-run can connect to systemd";
    return "start with \"systemd-run --user --scope -p Delegate=yes stockade ...\", or set "
           "STOCKADE_CGROUP to an empty cgroup that is delegated to your user";
}

static const char *get_landlock_remedy(const struct host_info *host)
{
    if (host->landlock_abi == 0 && host->landlock_errno == EOPNOTSUPP)
        return "add landlock to the lsm= list on the kernel command line, and reboot";
    if (host->has_seccomp_filter)
        return "allow the landlock_* system calls in the seccomp filter that this process inherits "
               "(Docker: --security-opt seccomp=unconfined)";
    return "use Linux 5.13 or later with CONFIG_SECURITY_LANDLOCK";
}

const char *get_layer_remedy(const struct host_info *host, unsigned layer)
{
    switch (layer) {
    case STOCKADE_LAYER_SECCOMP:
        return "use a kernel with CONFIG_SECCOMP_FILTER, and run outside any sandbox that already "
               "has a seccomp notification listener";
    case STOCKADE_LAYER_LANDLOCK:
        return get_landlock_remedy(host);
    case STOCKADE_LAYER_CGROUP:
        return get_cgroup_remedy(host);
    case STOCKADE_LAYER_RLIMIT:
        return "raise the caller's hard limits (see \"ulimit -Ha\"; the core file size must not be "
               "0), or grant CAP_SYS_RESOURCE";
    default:
        return get_namespace_remedy(host, layer);
    }
}
