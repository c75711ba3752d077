/* The service's settings. The tables in config.c map each environment variable to a field. */
#pragma once

#include "stockade.h"

struct config {
    const char *host, *bridge_upstream_url, *workload_bridge_url, *front_user, *profile_name;
    const char *workspaces_root, *private_root, *cache_directory, *debug_directory;
    int64_t port, instance;
    int64_t pool_size, acquire_timeout_ms, entry_ttl_ms;
    int64_t cache_max_mib, cache_max_entries, compile_timeout_ms, compile_concurrency;
    int64_t max_debug_sessions, debug_idle_timeout_ms, debug_timeout_ms;
    int64_t workload_uid, workload_gid, owner_uid, owner_gid;
    int64_t max_jobs, max_connections, request_timeout_ms, result_ttl_ms, bridge_timeout_ms;
    int64_t drain_timeout_ms;
    const char *workload_home; /* nullptr means /box */
    const char *extra_paths;   /* host paths that workloads may read, separated by colons */
    struct stockade_limits limits;
    struct stockade_log log;
};

/* Also creates the cache directory, and the fallback for a default directory that is missing. */
[[nodiscard]] bool config_load(struct config *config, struct stockade_error *error);
