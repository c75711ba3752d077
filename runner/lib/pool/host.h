/* What a runner determines about the host once, and keeps for all its runs. */
#pragma once

#include "lib/child/config.h"
#include "lib/layers/cgroup/cgroup.h"
#include "profile/discovery/discovery.h"

struct host {
    const struct stockade_log *log;
    char *state_directory;
    struct host_properties properties;
    int empty_mount_namespace_fd; /* shared by all slots; see slot.c */
    int oom_score_fd;             /* the caller's oom_score_adj */
    uint64_t memory_bytes;        /* RAM plus swap */
    long landlock_abi_version;
    struct cgroup_parent cgroup_parent;
    struct discovery discovery;
};

/* options may be nullptr. Returns false if memory is exhausted; host_close is still needed. */
[[nodiscard]] bool host_init(struct host *host, const struct stockade_options *options);

/* Reads the host's properties. After one success, further calls do nothing. */
[[nodiscard]] bool host_open(struct host *host, struct stockade_error *error);

/* Whether the caller's oom_score_adj currently differs from 0. */
bool host_has_adjusted_oom_score(const struct host *host);

void host_close(struct host *host);
