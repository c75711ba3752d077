#include "service/front/front.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "service/front/bridge.h"
#include "service/front/confine.h"
#include "service/front/events.h"
#include "service/front/handlers/debug.h"
#include "service/front/handlers/exec.h"
#include "service/front/handlers/sessions.h"
#include "service/front/job.h"
#include "service/front/pool.h"
#include "service/front/routes.h"
#include "service/shared/allocation.h"

static constexpr int64_t DRAIN_POLL_INTERVAL_MS = 20;
/* The time after the drain's deadline in which the responses for cancelled jobs can be sent. */
static constexpr int64_t DRAIN_GRACE_PERIOD_MS = 3000;

struct drain {
    struct front *front;
    struct event *poll_timer;
    int64_t deadline_ms;
};

EVENT_CALLBACK(poll_drain, struct drain, drain)
{
    int64_t overdue_ms = get_monotonic_ms() - drain->deadline_ms;

    if (drain->front->active_work_count == 0 || overdue_ms > DRAIN_GRACE_PERIOD_MS)
        event_base_loopbreak(drain->front->event_base);
    else if (overdue_ms >= 0)
        job_cancel_all(drain->front);
}

EVENT_CALLBACK(start_drain, struct drain, drain)
{
    struct front *front = drain->front;

    if (front->is_draining)
        return;
    stockade_log(&front->config->log, STOCKADE_LOG_INFO, "draining for up to %" PRId64 " ms",
                 front->config->drain_timeout_ms);
    front->is_draining = true;
    drain->deadline_ms = get_monotonic_ms() + front->config->drain_timeout_ms;
    http_server_stop_listening(front->http_server);
    pools_reject_waiters(front->pools);
    schedule_event(drain->poll_timer, DRAIN_POLL_INTERVAL_MS);
}

static void *allocate_or_abort(size_t size)
{
    return abort_if_null(malloc(size));
}

static void *reallocate_or_abort(void *pointer, size_t size)
{
    return abort_if_null(realloc(pointer, size ? size : 1));
}

static void log_startup(const struct front *front)
{
    const struct config *config = front->config;

    if (!front->secrets->shared_secret)
        stockade_log(&config->log, STOCKADE_LOG_WARN,
                     "SANDBOX_SHARED_SECRET is not set, so the routes that require it return 503");
    if (!front->secrets->grant_secret)
        stockade_log(&config->log, STOCKADE_LOG_WARN,
                     "PTH_EXECUTION_GRANT_SECRET is not set, so no interpreter can be leased");
    stockade_log(&config->log, STOCKADE_LOG_INFO, "listening on %s port %" PRId64, config->host,
                 config->port);
}

bool front_run(const struct config *config, const struct secrets *secrets, int listener_fd,
               const int channel_fds[CHANNEL_COUNT], pid_t broker_pid, struct stockade_error *error)
{
    static struct front front;
    static struct drain drain = {.front = &front};
    sigset_t no_signals;

    json_set_alloc_funcs(allocate_or_abort, free);
    event_set_mem_functions(allocate_or_abort, reallocate_or_abort, free);
    json_object_seed(0); /* reads /dev/urandom, so it must precede confine_front */
    front = (struct front){.config = config, .secrets = secrets, .channel_fds = channel_fds};
    if (!(front.event_base = event_base_new()))
        return error_set_errno(error, "cannot create an event loop");
    if (!(front.bridge = bridge_create(&front, error)) ||
        !(front.http_server = http_server_create(&front, listener_fd, dispatch_request, error)))
        return false;
    front.execs = create_exec_registry(&front);
    front.pools = pools_create(&front);
    front.sessions = create_session_table(&front);
    front.debug_sessions = create_debug_registry();
    drain.poll_timer = event_new(front.event_base, -1, EV_PERSIST, poll_drain, &drain);
    schedule_event(evsignal_new(front.event_base, SIGTERM, start_drain, &drain), NO_TIMEOUT);
    schedule_event(evsignal_new(front.event_base, SIGINT, start_drain, &drain), NO_TIMEOUT);
    if (sigemptyset(&no_signals) < 0 || sigprocmask(SIG_SETMASK, &no_signals, nullptr) < 0)
        return error_set_errno(error, "cannot unblock signals");
    if (!confine_front(config, broker_pid, error))
        return false;
    log_startup(&front);
    return event_base_dispatch(front.event_base) == 0 ||
           error_set_errno(error, "the event loop failed");
}
