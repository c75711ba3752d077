/* The state of the front: one thread that runs one event loop.
 *
 * libevent and jansson allocate through abort_if_null, so their calls never fail for lack of
 * memory.
 */
#pragma once

#include <sys/queue.h>

#include "service/shared/config.h"
#include "service/shared/secrets.h"

/* Sorted by name, which is the order in which /kernel/status lists them. */
enum degradation_reason {
    DEGRADED_BRIDGE_TOKEN,
    DEGRADED_COMPILE_CONCURRENCY,
    DEGRADED_POOL_BASH,
    DEGRADED_POOL_PYTHON,
    DEGRADED_SHARED_SECRET,
    DEGRADATION_REASON_COUNT,
};

struct front {
    const struct config *config;
    const struct secrets *secrets;
    struct event_base *event_base;
    const int *channel_fds; /* indexed by enum broker_channel */
    bool is_degraded[DEGRADATION_REASON_COUNT];
    bool is_draining;
    size_t active_work_count; /* the HTTP requests and commands for which a drain waits */
    struct {
        int64_t active_count, cache_hit_count, cache_miss_count, total_ms;
    } compilations;

    /* Each of these types is private to one module. */
    LIST_HEAD(, job) jobs;
    struct http_server *http_server;
    struct bridge *bridge;
    struct pools *pools;
    struct exec_registry *execs;
    struct record_table *sessions;
    struct debug_registry *debug_sessions;
};
