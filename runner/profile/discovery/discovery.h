/* A runner's cache of the host's toolchains and libraries. A request controls none of its three
 * sources: the caller's environment, the host configuration and the dynamic loader's cache. */
#pragma once

#include <sys/stat.h>

#include "profile/discovery/loader_cache.h"
#include "profile/discovery/toolchains.h"
#include "profile/host_config.h"

struct discovery {
    /* Incremented whenever the paths to expose change, which invalidates prepared sandboxes. */
    unsigned generation;

    const struct host_config *config; /* empty if the host has no configuration file */
    struct stat config_metadata;
    struct string_list config_sources; /* the file, and the symbolic links that lead to it */

    struct loader_cache loader_cache;
    struct stat loader_cache_metadata;
    struct string_list cached_library_paths; /* see loader_cache_list_paths */

    struct toolchains toolchains;         /* valid after discovery_scan_toolchains */
    struct string_list toolchain_sources; /* every file and link on which the scan depended */
    uint64_t toolchains_expiry_ns;
};

/* Reloads the host configuration and the loader cache if their files have changed. Fails if
 * request, which may be nullptr, makes the host configuration writable. */
[[nodiscard]] bool discovery_refresh(struct discovery *discovery,
                                     const struct stockade_request *request,
                                     struct stockade_error *error);

/* Appends to search_path, in order: the host configuration's search_path, the caller's PATH, and
 * the default installation directories of Go and Rust. */
void discovery_get_search_path(const struct discovery *discovery, struct string_list *search_path);

/* Updates discovery->toolchains, unless the previous scan is recent and depends on no path that
 * request makes writable. */
[[nodiscard]] bool discovery_scan_toolchains(struct discovery *discovery,
                                             const struct stockade_request *request,
                                             struct stockade_error *error);

void discovery_free(struct discovery *discovery);
