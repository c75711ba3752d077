/* Leases, and the pools that limit their number. Each language has a pool of PTH_KERNEL_POOL_SIZE
 * entries, and each lease occupies one entry. The /kernel and /sessions routes share the pools. */
#pragma once

#include "service/front/http.h"
#include "service/front/kernel.h"
#include "service/front/record_table.h"
#include "service/parse/grant.h"

enum lease_state {
    LEASE_ACTIVE,
    LEASE_CANCELLING, /* also while it is expiring */
    LEASE_RELEASING,
    LEASE_RELEASED, /* only the lease_record remains, so that a release can be repeated */
};

struct lease_record {
    struct record base;
    enum lease_state state;
    enum language language;
};

struct lease {
    struct lease_record record;
    struct pool *pool;
    struct kernel *kernel; /* nullptr unless the state is LEASE_ACTIVE */
    struct lease_binding binding;
    int64_t idle_timeout_ms;
    struct event *idle_timer;
    STAILQ_HEAD(, deferred_response) deferred_responses;

    /* A session's lease is never registered, so no /kernel route can access it. */
    void *session;
    void (*on_expired)(void *session);
};

struct lease_request {
    struct http_exchange *exchange;
    enum language language;
    struct lease_binding binding; /* borrowed references */
    int64_t idle_timeout_ms;
    void (*on_acquired)(struct http_exchange *exchange, struct lease *lease); /* must respond */
};

[[nodiscard]] struct pools *pools_create(struct front *front);

/* Returns the "pools" member of /kernel/status. */
[[nodiscard]] json_t *pools_build_status_json(const struct pools *pools);

/* Responds 503 to every request that is waiting for a pool entry. */
void pools_reject_waiters(struct pools *pools);

/* Finds a registered lease. Unless the state is LEASE_RELEASED, the result is the first member of a
 * struct lease. */
struct lease_record *pools_find_lease(struct pools *pools, const char *id);

/* These update the metrics. An unknown lease, nullptr, counts for the first pool. */
void pools_count_stale_lease(struct pools *pools, const struct lease_record *record);
void pools_count_repeated_release(struct pools *pools, enum language language);

/* Calls request->on_acquired, immediately or when an entry is free, or else sends an error. */
void lease_acquire(const struct lease_request *request);

/* Makes lease visible to pools_find_lease. */
void lease_register(struct lease *lease);

/* Enqueues a call on an active lease, which does not expire during the call and is renewed after
 * it. callback receives exchange as its context, and must respond. If the queue is full, this sends
 * 429 and returns false. */
bool lease_enqueue_call(struct lease *lease, struct http_exchange *exchange, enum call_kind kind,
                        const json_t *code, uint32_t timeout_ms, call_callback *callback);

/* Kills the interpreter, frees the pool entry, and then sends response_body, of which it takes
 * ownership. exchange may be nullptr. A lease that is terminating already keeps its state. lease
 * may have been freed when this returns. */
void lease_terminate(struct lease *lease, enum lease_state state, struct http_exchange *exchange,
                     json_t *response_body);
