#include "service/front/pool.h"

#include <stdlib.h>

#include "service/front/events.h"
#include "service/front/response.h"
#include "service/shared/allocation.h"
#include "service/shared/units.h"

static constexpr size_t MAX_WAITERS = 1024;
static constexpr size_t MAX_RELEASED_RECORD_BYTES = 32 * MIB;

/* A request that is waiting for a free pool entry. */
struct waiter {
    struct lease_request request;
    struct pool *pool;
    struct event *timer;
    TAILQ_ENTRY(waiter) link;
};

/* A response that is sent after the lease's interpreter has exited. */
struct deferred_response {
    struct http_exchange *exchange;
    json_t *body;
    STAILQ_ENTRY(deferred_response) link;
};

struct pool {
    struct front *front;
    enum language language;
    int leased_count;
    int idle_count; /* only reported: an entry that has been released retains no resource */
    size_t waiter_count;
    TAILQ_HEAD(, waiter) waiters;
    struct {
        json_int_t acquisitions, acquire_timeouts, expirations;
        json_int_t stale_leases, releases, repeated_releases;
    } metrics;
};

struct pools {
    struct pool by_language[LANGUAGE_COUNT];
    struct record_table *leases;
};

static void set_exhausted(struct pool *pool, bool is_exhausted)
{
    bool is_bash = pool->language == LANGUAGE_BASH;

    pool->front->is_degraded[is_bash ? DEGRADED_POOL_BASH : DEGRADED_POOL_PYTHON] = is_exhausted;
}

static struct lease_binding retain_binding(struct lease_binding binding)
{
    return (struct lease_binding){json_incref(binding.task_id), json_incref(binding.tenant_id)};
}

static void release_binding(struct lease_binding binding)
{
    json_decref(binding.task_id);
    json_decref(binding.tenant_id);
}

EVENT_CALLBACK(expire_idle_lease, struct lease, lease)
{
    if (kernel_is_busy(lease->kernel)) /* the end of the call restarts the timer */
        return;
    lease->pool->metrics.expirations++;
    if (lease->session)
        lease->on_expired(lease->session);
    lease_terminate(lease, LEASE_CANCELLING, nullptr, nullptr);
}

static void create_lease(struct pool *pool, const struct lease_request *request)
{
    struct lease *lease = allocate_zeroed(sizeof *lease);

    pool->leased_count++;
    pool->idle_count -= pool->idle_count > 0;
    pool->metrics.acquisitions++;
    set_exhausted(pool, false);
    uuid_generate(lease->record.base.id, pool->front->config->instance);
    lease->record.language = pool->language;
    lease->pool = pool;
    lease->kernel = kernel_create(pool->front, pool->language);
    lease->binding = retain_binding(request->binding);
    lease->idle_timeout_ms = request->idle_timeout_ms;
    lease->idle_timer = evtimer_new(pool->front->event_base, expire_idle_lease, lease);
    STAILQ_INIT(&lease->deferred_responses);
    schedule_event(lease->idle_timer, lease->idle_timeout_ms);
    request->on_acquired(request->exchange, lease);
}

static void remove_waiter(struct waiter *waiter)
{
    TAILQ_REMOVE(&waiter->pool->waiters, waiter, link);
    waiter->pool->waiter_count--;
    release_binding(waiter->request.binding);
    event_free(waiter->timer);
    free(waiter);
}

/* Also finishes the exchange of a waiter that has disconnected, which receives nothing. */
static void reject_waiter(void *context)
{
    struct waiter *waiter = context;

    send_error(waiter->request.exchange, 503, "the service is shutting down");
    remove_waiter(waiter);
}

EVENT_CALLBACK(handle_acquire_timeout, struct waiter, waiter)
{
    struct http_exchange *exchange = waiter->request.exchange;
    struct pool *pool = waiter->pool;
    AUTO_FREE char *message =
        format_string("kernel pool exhausted (%s %d/%d) — acquire timeout",
                      LANGUAGE_NAMES[pool->language], pool->leased_count, pool->leased_count);

    pool->metrics.acquire_timeouts++;
    set_exhausted(pool, true);
    send_coded_error(exchange, exchange->uses_error_codes ? 400 : 503, "BACKEND_UNAVAILABLE",
                     message);
    remove_waiter(waiter);
}

static void add_waiter(struct pool *pool, const struct lease_request *request)
{
    struct waiter *waiter = allocate_zeroed(sizeof *waiter);

    waiter->request = *request;
    waiter->request.binding = retain_binding(request->binding);
    waiter->pool = pool;
    waiter->timer = evtimer_new(pool->front->event_base, handle_acquire_timeout, waiter);
    schedule_event(waiter->timer, pool->front->config->acquire_timeout_ms);
    TAILQ_INSERT_TAIL(&pool->waiters, waiter, link);
    pool->waiter_count++;
    request->exchange->on_disconnect = reject_waiter;
    request->exchange->context = waiter;
}

void lease_acquire(const struct lease_request *request)
{
    struct front *front = request->exchange->front;
    struct pool *pool = &front->pools->by_language[request->language];

    if (pool->leased_count < front->config->pool_size)
        create_lease(pool, request);
    else if (pool->waiter_count == MAX_WAITERS)
        send_error(request->exchange, 429, "%zu callers are waiting already; retry", MAX_WAITERS);
    else
        add_waiter(pool, request);
}

void pools_reject_waiters(struct pools *pools)
{
    for (int language = 0; language < LANGUAGE_COUNT; language++) {
        struct pool *pool = &pools->by_language[language];
        for (struct waiter *waiter = TAILQ_FIRST(&pool->waiters), *next; waiter; waiter = next) {
            next = TAILQ_NEXT(waiter, link);
            reject_waiter(waiter);
        }
    }
}

void lease_register(struct lease *lease)
{
    record_table_add(lease->pool->front->pools->leases, &lease->record.base);
}

/* A released lease is replaced with a LEASE_RELEASED record. */
static void unregister_lease(struct lease *lease)
{
    struct record_table *table = lease->pool->front->pools->leases;

    record_table_remove(table, &lease->record.base);
    if (lease->record.state != LEASE_RELEASING)
        return;
    struct lease_record *record = allocate_zeroed(sizeof *record);
    *record = lease->record;
    record->state = LEASE_RELEASED;
    record_table_add(table, &record->base);
    record_table_schedule_expiry(table, &record->base, sizeof *record);
}

/* Runs after every process of the lease has exited. Only then can a waiter have its pool entry. */
static void free_lease(void *context)
{
    struct lease *lease = context;
    struct pool *pool = lease->pool;
    struct waiter *waiter = TAILQ_FIRST(&pool->waiters);

    pool->leased_count--;
    pool->idle_count += lease->record.state == LEASE_RELEASING;
    if (!lease->session)
        unregister_lease(lease);
    for (struct deferred_response *response = STAILQ_FIRST(&lease->deferred_responses), *next;
         response; response = next) {
        next = STAILQ_NEXT(response, link);
        send_json(response->exchange, 200, response->body);
        free(response);
    }
    release_binding(lease->binding);
    free(lease);
    if (waiter) {
        create_lease(pool, &waiter->request);
        remove_waiter(waiter);
    }
}

void lease_terminate(struct lease *lease, enum lease_state state, struct http_exchange *exchange,
                     json_t *response_body)
{
    struct kernel *kernel = lease->kernel;

    if (exchange) {
        struct deferred_response *response = allocate_zeroed(sizeof *response);
        *response = (struct deferred_response){.exchange = exchange, .body = response_body};
        STAILQ_INSERT_TAIL(&lease->deferred_responses, response, link);
    }
    if (!kernel)
        return;
    lease->record.state = state;
    lease->pool->metrics.releases += state == LEASE_RELEASING;
    lease->kernel = nullptr;
    free_event(&lease->idle_timer);
    kernel_destroy(kernel, free_lease, lease);
}

struct lease_call {
    struct lease *lease;
    struct http_exchange *exchange;
    call_callback *callback;
};

static void finish_lease_call(void *context, json_t *result, const char *raw_value)
{
    AUTO_FREE struct lease_call *call = context;

    if (call->lease->idle_timer)
        schedule_event(call->lease->idle_timer, call->lease->idle_timeout_ms);
    call->callback(call->exchange, result, raw_value);
}

bool lease_enqueue_call(struct lease *lease, struct http_exchange *exchange, enum call_kind kind,
                        const json_t *code, uint32_t timeout_ms, call_callback *callback)
{
    struct lease_call *call = allocate_zeroed(sizeof *call);

    *call = (struct lease_call){lease, exchange, callback};
    if (kernel_enqueue_call(lease->kernel, kind, code, timeout_ms, finish_lease_call, call))
        return true;
    free(call);
    send_error(exchange, 429, "too many calls are waiting on this lease; retry");
    return false;
}

struct lease_record *pools_find_lease(struct pools *pools, const char *id)
{
    return record_table_find(pools->leases, id);
}

void pools_count_stale_lease(struct pools *pools, const struct lease_record *record)
{
    pools->by_language[record ? record->language : 0].metrics.stale_leases++;
}

void pools_count_repeated_release(struct pools *pools, enum language language)
{
    pools->by_language[language].metrics.repeated_releases++;
}

static json_t *build_pool_json(const struct pool *pool)
{
    json_t *metrics = json_pack("{sI sI sI sI sI sI}", "acquireSuccess", pool->metrics.acquisitions,
                                "acquireQueueRejected", pool->metrics.acquire_timeouts,
                                "ttlDisposals", pool->metrics.expirations, "leaseRejections",
                                pool->metrics.stale_leases, "releaseActive", pool->metrics.releases,
                                "releaseIdempotent", pool->metrics.repeated_releases);

    return json_pack("{ss si si si si so}", "lang", LANGUAGE_NAMES[pool->language], "inFlight",
                     pool->leased_count, "idle", pool->idle_count, "size",
                     pool->leased_count + pool->idle_count, "capacity",
                     (int)pool->front->config->pool_size, "metrics", metrics);
}

json_t *pools_build_status_json(const struct pools *pools)
{
    json_t *array = json_array();

    for (int language = 0; language < LANGUAGE_COUNT; language++)
        json_array_append_new(array, build_pool_json(&pools->by_language[language]));
    return array;
}

struct pools *pools_create(struct front *front)
{
    struct pools *pools = allocate_zeroed(sizeof *pools);

    for (int language = 0; language < LANGUAGE_COUNT; language++) {
        struct pool *pool = &pools->by_language[language];
        pool->front = front;
        pool->language = language;
        TAILQ_INIT(&pool->waiters);
    }
    pools->leases =
        record_table_create(front, front->config->entry_ttl_ms, MAX_RELEASED_RECORD_BYTES, free);
    return pools;
}
