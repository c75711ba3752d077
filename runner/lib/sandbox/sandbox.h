/* One sandbox, as the supervisor sees it; child/setup.h describes its three processes.
 *
 * A sandbox is built in two stages. The first depends only on the profile and on struct
 * sandbox_spec, so it can be done before the request is known. The second applies the request.
 */
#pragma once

#include <fcntl.h>

#include "lib/child/config.h"
#include "lib/child/shared_state.h"
#include "lib/layers/seccomp.h"
#include "lib/pool/slot.h"

/* The inputs of the first stage other than the profile. It has no padding, so memcmp applies. */
struct sandbox_spec {
    unsigned layers;
    enum host_write_guard guard;
    uint32_t uid, gid;
    unsigned resets_oom_score;
    unsigned discovery_generation;
};

struct sandbox {
    /* The children can reach only these two. */
    struct sandbox_config config;
    struct shared_state shared;

    /* The supervisor's own state. */
    struct sandbox_spec spec;
    struct host *host;
    struct slot *slot;
    int init_pidfd;
    uint64_t created_ns;
    uint64_t scratch_bytes;  /* the size of the root's tmpfs */
    char *host_scratch_path; /* without the mount layer: the directory that replaces /box */
    bool exposes_loader_cache;
    char *hidden_library; /* a host library that the loader needs but cannot open, or nullptr */
    struct string_list added_arguments; /* owns the entries of argv that are not the request's */
    ino_t stdin_inode;                  /* if standard input is passed without a relay */
};

/* Whether at least one of layers is enabled. */
static inline bool sandbox_has_layer(const struct sandbox *sandbox, unsigned layers)
{
    return config_has_layer(&sandbox->config, layers);
}

/* Returns a copy of fd that the launcher cannot overwrite when it installs the program's
 * descriptors, or -1. */
static inline int duplicate_fd_above_targets(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, (int)MAX_PROGRAM_FDS);
}
