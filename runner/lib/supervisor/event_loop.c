#include "lib/supervisor/event_loop.h"

#include <errno.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "common/clock.h"
#include "common/error.h"
#include "lib/child/synchronization.h"
#include "lib/sandbox/init_process.h"
#include "lib/supervisor/verdict.h"

static constexpr uint64_t MIN_SAMPLE_INTERVAL_NS = NS_PER_MS;
static constexpr uint64_t BUSY_SAMPLE_INTERVAL_NS = 10 * NS_PER_MS;
static constexpr uint64_t MAX_SAMPLE_INTERVAL_NS = 100 * NS_PER_MS;
/* One of the launcher's calls may notify before it has woken the supervisor to poll the listener.
 */
static constexpr uint64_t LAUNCH_POLL_INTERVAL_NS = 5 * NS_PER_MS;
static constexpr uint64_t INIT_STOP_TIMEOUT_NS = NS_PER_SECOND;
static constexpr uint64_t MIN_DRAIN_TIMEOUT_NS = 200 * NS_PER_MS;

/* At these limits, a call fails and the result records it. Every other limit ends the run. */
static constexpr unsigned NON_FATAL_LIMITS = STOCKADE_LIMIT_PROCESSES | STOCKADE_LIMIT_SCRATCH;

/* Indexes in the poll array, after one entry for each standard stream. */
enum { INDEX_EVENT = STANDARD_STREAM_COUNT, INDEX_INIT, INDEX_LISTENER, INDEX_CANCEL, POLL_COUNT };

struct timers {
    uint64_t next_sample_ns;
    uint64_t last_busy_ns; /* when the program's CPU time last increased */
    uint64_t kill_init_ns;
    unsigned core_count;
};

static uint64_t get_wall_deadline_ns(const struct sandbox *sandbox)
{
    return saturating_add(
        sandbox->shared.started_ns,
        saturating_multiply(sandbox->config.launch.limits.wall_time_us, NS_PER_US));
}

static bool poll_until(struct pollfd *poll_fds, size_t count, uint64_t now_ns, uint64_t wake_ns,
                       struct stockade_error *error)
{
    const struct timespec timeout = ns_to_timespec(saturating_subtract(wake_ns, now_ns));

    return ppoll(poll_fds, count, &timeout, nullptr) >= 0 || errno == EINTR ||
           error_set_errno(error, "cannot wait for the program");
}

static struct pollfd get_cancel_pollfd(const struct run *run)
{
    return (struct pollfd){run->is_cancelled ? -1 : run->request->cancel_fd, POLLIN, 0};
}

static unsigned count_usable_cores(const struct stockade_request *request)
{
    cpu_set_t cores;

    if (request->cpu >= 0)
        return 1;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores)
                                                           : CPU_SETSIZE;
}

/* The interval grows while the program is idle, but ends before it could exceed its CPU limit. */
static void schedule_sample(const struct run *run, struct timers *timers, uint64_t now_ns)
{
    uint64_t remaining_cpu_us =
        saturating_subtract(run->sandbox->config.launch.limits.cpu_time_us, run->usage.cpu_time_us);
    uint64_t idle_ns = now_ns - timers->last_busy_ns;
    uint64_t interval_ns = min_u64(BUSY_SAMPLE_INTERVAL_NS + idle_ns / 10, MAX_SAMPLE_INTERVAL_NS);

    if (!timers->core_count)
        timers->core_count = count_usable_cores(run->request);
    interval_ns =
        min_u64(interval_ns, saturating_multiply(remaining_cpu_us / timers->core_count, NS_PER_US));
    timers->next_sample_ns = now_ns + max_u64(interval_ns, MIN_SAMPLE_INTERVAL_NS);
}

static bool take_sample(struct run *run, struct timers *timers, uint64_t now_ns)
{
    uint64_t previous_cpu_time_us = run->usage.cpu_time_us;
    struct stockade_error *error = &run->result->error;

    if (!usage_sample(&run->usage, run->sandbox, false, error) ||
        !disk_usage_sample(&run->disk_usage, run->sandbox, false, error))
        return false;
    if (run->usage.cpu_time_us != previous_cpu_time_us)
        timers->last_busy_ns = now_ns;
    schedule_sample(run, timers, now_ns);
    return true;
}

static void detect_start(struct run *run, struct timers *timers, uint64_t now_ns)
{
    bool is_executing = sandbox_has_layer(run->sandbox, STOCKADE_LAYER_SECCOMP)
                            ? run->notifications.is_exec_permitted
                            : run->sandbox->shared.is_exec_imminent;

    if (run->has_started || !is_executing)
        return;
    run->has_started = true;
    streams_close_program_fds(&run->streams);
    timers->last_busy_ns = now_ns;
    schedule_sample(run, timers, now_ns);
    run->on_start(run, run->on_start_context);
}

/* Returns the time at which the poll must end. */
static uint64_t prepare_poll(const struct run *run, const struct timers *timers,
                             struct pollfd poll_fds[POLL_COUNT], uint64_t now_ns)
{
    uint64_t wake_ns = now_ns + LAUNCH_POLL_INTERVAL_NS;

    if (run->is_stopped)
        wake_ns = timers->kill_init_ns;
    else if (run->has_started)
        wake_ns = min_u64(timers->next_sample_ns, get_wall_deadline_ns(run->sandbox));
    for (size_t i = 0; i < STANDARD_STREAM_COUNT; i++)
        poll_fds[i] = run->has_started && !run->is_stopped
                          ? relay_get_pollfd(&run->streams.relays[i], now_ns, &wake_ns)
                          : (struct pollfd){-1, 0, 0};
    poll_fds[INDEX_EVENT] = (struct pollfd){run->sandbox->config.event_fd, POLLIN, 0};
    poll_fds[INDEX_INIT] = (struct pollfd){run->sandbox->init_pidfd, POLLIN, 0};
    poll_fds[INDEX_LISTENER] = (struct pollfd){run->notifications.listener_fd, POLLIN, 0};
    poll_fds[INDEX_CANCEL] = get_cancel_pollfd(run);
    return wake_ns;
}

static bool handle_events(struct run *run, const struct pollfd poll_fds[POLL_COUNT])
{
    struct stockade_error *error = &run->result->error;
    eventfd_t event_count = 0;

    if (poll_fds[INDEX_CANCEL].revents & POLLNVAL)
        return error_set(error, "the request's cancel_fd is not open");
    run->is_cancelled |= poll_fds[INDEX_CANCEL].revents != 0;
    if (poll_fds[INDEX_LISTENER].revents & POLLIN) {
        /* The exec of a run that is being stopped is never permitted. */
        if (!run->has_started && (run->is_cancelled || run->is_stopped))
            run->notifications.listener_fd = -1;
        else if ((!run->has_started && !usage_start(&run->usage, run->sandbox, error)) ||
                 !notifications_handle(&run->notifications, run->sandbox, error))
            return false;
    } else if (poll_fds[INDEX_LISTENER].revents & (POLLHUP | POLLNVAL)) {
        run->notifications.listener_fd = -1;
    }
    if (poll_fds[INDEX_EVENT].revents && !run->sandbox->shared.is_finished)
        (void)eventfd_read(run->sandbox->config.event_fd, &event_count);
    for (size_t i = 0; i < STANDARD_STREAM_COUNT; i++)
        if (poll_fds[i].revents && !streams_transfer(&run->streams, i, error))
            return false;
    return true;
}

static bool should_stop(const struct run *run, uint64_t now_ns)
{
    return run->is_cancelled || run->notifications.has_violation || run->disk_usage.is_over_limit ||
           run->usage.is_host_out_of_memory ||
           (run->has_started && (find_exceeded_limits(run, now_ns) & ~NON_FATAL_LIMITS));
}

static bool monitor_program(struct run *run)
{
    struct sandbox *sandbox = run->sandbox;
    const struct shared_state *shared = &sandbox->shared;
    struct stockade_error *error = &run->result->error;
    struct timers timers = {};
    struct pollfd poll_fds[POLL_COUNT];

    for (uint64_t now_ns = get_monotonic_ns(); !shared->is_finished;) {
        if (run->notifications.epoll_fd < 0 && shared->seccomp_listener_fd >= 0 &&
            !notifications_attach(&run->notifications, shared->seccomp_listener_fd, error))
            return false;
        uint64_t wake_ns = prepare_poll(run, &timers, poll_fds, now_ns);
        if (!poll_until(poll_fds, POLL_COUNT, now_ns, wake_ns, error) ||
            !handle_events(run, poll_fds))
            return false;
        if (poll_fds[INDEX_INIT].revents)
            break;
        now_ns = get_monotonic_ns();
        detect_start(run, &timers, now_ns);
        if (run->has_started && !run->is_stopped && now_ns >= timers.next_sample_ns &&
            !take_sample(run, &timers, now_ns))
            return false;
        if (!run->is_stopped && should_stop(run, now_ns)) {
            run->is_stopped = true;
            timers.kill_init_ns = now_ns + INIT_STOP_TIMEOUT_NS;
            init_request_stop(sandbox);
        }
        /* Without the user layer, the program can send SIGSTOP to init. */
        if (run->is_stopped && now_ns >= timers.kill_init_ns) {
            init_kill(sandbox);
            timers.kill_init_ns = now_ns + INIT_STOP_TIMEOUT_NS;
        }
    }
    return shared->is_finished || run->is_stopped || init_report_failure(sandbox, error);
}

/* Transfers until the sink blocks. No writer is left, so a read that adds no byte is the end. */
static bool flush_output(struct run *run, size_t index)
{
    const struct relay *relay = &run->streams.relays[index];
    uint64_t previous_total = UINT64_MAX;

    while (!relay_is_closed(relay) && relay->total_bytes != previous_total) {
        previous_total = relay_has_pending_data(relay) ? UINT64_MAX : relay->total_bytes;
        if (!streams_transfer(&run->streams, index, &run->result->error))
            return false;
        if (relay_has_pending_data(relay) || relay->is_over_limit)
            break;
    }
    return true;
}

/* Delivers the remaining output. A slow reader has until the program's wall time limit. */
static bool drain_outputs(struct run *run)
{
    uint64_t now_ns = get_monotonic_ns();
    uint64_t deadline_ns = max_u64(run->is_cancelled ? 0 : get_wall_deadline_ns(run->sandbox),
                                   now_ns + MIN_DRAIN_TIMEOUT_NS);

    for (;; now_ns = get_monotonic_ns()) {
        /* The entry of standard input polls for cancellation instead. */
        struct pollfd poll_fds[STANDARD_STREAM_COUNT] = {get_cancel_pollfd(run)};
        bool has_pending_data = false;

        for (size_t i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
            const struct relay *relay = &run->streams.relays[i];
            if (!flush_output(run, i))
                return false;
            poll_fds[i] =
                (struct pollfd){relay_has_pending_data(relay) ? relay->sink_fd : -1, POLLOUT, 0};
            has_pending_data |= poll_fds[i].fd >= 0;
        }
        run->has_undelivered_output = has_pending_data && now_ns >= deadline_ns;
        if (!has_pending_data || run->has_undelivered_output)
            return true;
        if (!poll_until(poll_fds, STANDARD_STREAM_COUNT, now_ns, deadline_ns, &run->result->error))
            return false;
        if (poll_fds[0].revents) {
            run->is_cancelled = true;
            return true;
        }
    }
}

bool supervise_run(struct run *run)
{
    struct sandbox *sandbox = run->sandbox;
    struct shared_state *shared = &sandbox->shared;
    struct stockade_error *error = &run->result->error;

    futex_store_and_wake(&shared->stage, STAGE_REQUEST_READY);
    bool is_sandbox_ok = monitor_program(run);
    if (!shared->is_finished)
        init_reap(sandbox);
    if (!shared->ended_ns)
        shared->ended_ns = get_monotonic_ns();
    if (!is_sandbox_ok)
        return false;
    if (shared->failure.error_number) {
        run->result->start_errno = shared->failure.is_exec ? shared->failure.error_number : 0;
        return init_report_failure(sandbox, error);
    }
    /* Without a listener the exec does not block, so the program can end before detect_start. */
    run->has_started |= shared->is_exec_imminent && shared->seccomp_listener_fd < 0;
    if (!run->has_started)
        return run->is_cancelled || init_report_failure(sandbox, error);

    streams_close_program_fds(&run->streams);
    return notifications_finish(&run->notifications, error) &&
           usage_sample(&run->usage, sandbox, true, error) &&
           disk_usage_sample(&run->disk_usage, sandbox, true, error) && drain_outputs(run) &&
           copies_write_outputs(&run->copies, sandbox, run->request, error);
}
