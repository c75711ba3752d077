/* Creates namespaces that contain no process. Requires root. */
#pragma once

#include <stdint.h>

#include "lib/child/namespace_kind.h"

/* One uid and one gid inside a user namespace, and the host id to which both map. */
struct id_map {
    uint32_t uid, gid, host_id;
};

/* Returns a descriptor or a negative errno. A mount namespace contains only an empty root. For a
 * user namespace, a map of nullptr maps the namespace's reserved id to itself. */
[[nodiscard]] long namespace_create(enum namespace_kind kind, const struct id_map *map);

/* The id reserved for the user namespace with this inode number. No other live namespace has it, in
 * any container on this kernel. */
uint32_t namespace_get_reserved_id(uint64_t inode);
bool namespace_is_reserved_id(uint32_t id);
