#include "lib/child/layers/user.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <sys/prctl.h>

long user_forbid_nested_namespaces(int proc_fd)
{
    char uid_map[8];

    /* In the initial namespace, this sysctl would limit the whole host, and an outer seccomp filter
     * can make unshare succeed without effect. Only a new namespace has an empty uid_map. */
    TRY(sys_read_file(proc_fd, "self/uid_map", uid_map, sizeof uid_map));
    if (uid_map[0])
        return -EPERM;
    return sys_write_file(proc_fd, "sys/user/max_user_namespaces", "0");
}

long user_map_rootless_ids(const struct sandbox_config *config, struct shared_state *)
{
    int proc_fd = config->host.proc_fd;

    if (!config->host.is_rootless)
        return 0;
    TRY(user_forbid_nested_namespaces(proc_fd));
    TRY(sys_write_file(proc_fd, "self/setgroups", "deny"));
    TRY(sys_write_file(proc_fd, "self/uid_map", config->identity.uid_map));
    return sys_write_file(proc_fd, "self/gid_map", config->identity.gid_map);
}

static long drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct empty_sets[_LINUX_CAPABILITY_U32S_3] = {};
    long status = 0;
    int capability = 0;

    /* The kernel may have more capabilities than the headers define; EINVAL marks the end. */
    while ((status = SYS(prctl, PR_CAPBSET_DROP, capability)) == 0)
        capability++;
    if (status != -EINVAL || capability == 0)
        return status;
    return SYS(capset, &header, empty_sets);
}

long user_drop_privileges(const struct sandbox_config *config, struct shared_state *)
{
    const struct identity *identity = &config->identity;

    /* The filter may allow keyctl, so the program must not inherit the caller's session keyring. */
    if (!config->reuses_namespaces) {
        long status = SYS(keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
        if (status < 0 && status != -ENOSYS)
            return status;
    }
    if (!config->host.is_rootless) {
        TRY(SYS(setgroups, 0, nullptr));
        TRY(SYS(setns, identity->user_namespace_fd, CLONE_NEWUSER));
        TRY(SYS(setresgid, identity->gid, identity->gid, identity->gid));
        /* Uid 0 is not mapped in this namespace, so setresuid does not clear the capabilities. */
        TRY(SYS(setresuid, identity->uid, identity->uid, identity->uid));
    }
    return drop_capabilities();
}
