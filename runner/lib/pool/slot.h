/* A slot holds the resources that are too slow to create for every run: a uid, empty namespaces and
 * cgroups.
 *
 * It is a numbered directory in the state directory, with each namespace bind-mounted on a file. A
 * runner owns it through an flock, which a crash releases, and verifies each resource before use.
 */
#pragma once

#include "lib/pool/host.h"
#include "lib/pool/namespace.h"

static constexpr size_t STREAM_BUFFER_SIZE = 64 * 1024 + 128; /* see streams/relay.c */

/* Mapped once and mostly untouched, so that a run neither allocates it nor faults it in. */
struct slot_memory {
    struct child_stacks stacks;
    char stream_buffers[STANDARD_STREAM_COUNT][STREAM_BUFFER_SIZE];
};

struct slot {
    struct slot_memory *memory;
    int directory_fd;
    unsigned index;
    uint32_t uid;
    int namespace_fds[SLOT_NAMESPACE_COUNT];
    /* User namespaces with other id maps, replaced in FIFO order. */
    struct {
        struct id_map map;
        int fd;
    } cached_namespaces[4];
    unsigned cache_insert_count;
    struct cgroup cgroup;
};

void slot_init(struct slot *slot);

/* Prepares what init needs from its start: its stack, and the empty mount namespace. */
[[nodiscard]] bool slot_prepare_for_init(struct slot *slot, struct host *host,
                                         struct sandbox_config *config,
                                         struct stockade_error *error);

/* Locks a slot directory, and opens the namespaces that config's layers need. */
[[nodiscard]] bool slot_prepare_resources(struct slot *slot, const struct host *host,
                                          struct sandbox_config *config,
                                          struct stockade_error *error);

/* Returns a new descriptor of a user namespace with this map, or a negative errno. */
[[nodiscard]] long slot_open_user_namespace(struct slot *slot, const struct id_map *map);

void slot_release(struct slot *slot);
