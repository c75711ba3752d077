/* The host's configuration, and the remedy for a failed layer that follows from it. */
#pragma once

#include <sys/utsname.h>

struct host_info {
    struct utsname uname;
    bool is_root;
    bool has_cap_sys_admin;
    bool has_seccomp_filter; /* this process already has one, as in a container */
    int cgroup_version;      /* 0 if no cgroup file system is mounted */
    bool is_cgroup_read_only;
    int landlock_abi;   /* 0 if Landlock is unavailable */
    int landlock_errno; /* the cause, if landlock_abi is 0 */
};

void inspect_host(struct host_info *host);

/* Returns the change that is most likely to make layer work on host. */
const char *get_layer_remedy(const struct host_info *host, unsigned layer);
