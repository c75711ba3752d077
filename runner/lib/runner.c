/* The public entry points for running a program. execute_run is the outline of one run. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "common/macros.h"
#include "lib/filesystem/ownership.h"
#include "lib/sandbox/init_process.h"
#include "lib/supervisor/event_loop.h"
#include "lib/supervisor/lifecycle.h"
#include "lib/supervisor/request.h"
#include "lib/supervisor/spare_sandbox.h"
#include "lib/supervisor/verdict.h"

struct stockade_runner {
    struct host host;
    bool prepare_ahead;
    /* While a program runs in one slot, the next sandbox is built in the other. */
    struct slot slots[2];
    struct spare_sandbox spare;
    /* Finished sandbox whose init process has not been reaped yet. */
    struct sandbox *finished_sandbox;
};

stockade_runner *stockade_runner_new(const struct stockade_options *options)
{
    stockade_runner *runner = calloc(1, sizeof *runner);

    if (!runner)
        return nullptr;
    runner->prepare_ahead = options && options->prepare_ahead;
    for (size_t i = 0; i < ARRAY_SIZE(runner->slots); i++)
        slot_init(&runner->slots[i]);
    if (host_init(&runner->host, options))
        return runner;
    stockade_runner_free(runner);
    return nullptr;
}

static void destroy_finished_sandbox(stockade_runner *runner)
{
    sandbox_destroy(runner->finished_sandbox);
    runner->finished_sandbox = nullptr;
}

void stockade_runner_free(stockade_runner *runner)
{
    if (!runner)
        return;
    spare_discard(&runner->spare);
    destroy_finished_sandbox(runner);
    for (size_t i = 0; i < ARRAY_SIZE(runner->slots); i++)
        slot_release(&runner->slots[i]);
    host_close(&runner->host);
    free(runner);
}

void stockade_request_init(struct stockade_request *request)
{
    *request = (struct stockade_request){
        .streams = {{.fd = -1}, {.fd = -1}, {.fd = -1}},
        .cpu = -1,
        .cancel_fd = -1,
    };
}

static void prepare_next_sandbox(const struct run *run, void *context)
{
    stockade_runner *runner = context;
    struct slot *other_slot = &runner->slots[run->sandbox->slot == &runner->slots[0]];

    if (!runner->prepare_ahead)
        return;
    destroy_finished_sandbox(runner);
    spare_create(&runner->spare, run->sandbox, other_slot, run->profile);
}

/* Sets run->sandbox to the spare sandbox if it matches, else to a new one. */
static bool acquire_sandbox(stockade_runner *runner, struct run *run)
{
    struct discovery *discovery = &runner->host.discovery;
    struct stockade_error *error = &run->result->error;

    if (!discovery_refresh(discovery, run->request, error) ||
        (run->profile->toolchains && !discovery_scan_toolchains(discovery, run->request, error)))
        return false;

    const struct sandbox_spec spec = request_get_sandbox_spec(run->request, &runner->host);
    if ((run->sandbox = spare_take(&runner->spare, &spec, run->profile)))
        return true;
    destroy_finished_sandbox(runner);
    run->sandbox = sandbox_create(&runner->host, &runner->slots[0], &spec, run->profile, error);
    return run->sandbox != nullptr;
}

/* With prepare_ahead, init is reaped during the next run, so that this one does not wait for it. */
static void release_sandbox(stockade_runner *runner, struct sandbox *sandbox)
{
    sandbox_close_files(sandbox);
    destroy_finished_sandbox(runner);
    runner->finished_sandbox = sandbox;
    if (!runner->prepare_ahead)
        destroy_finished_sandbox(runner);
}

static void log_result(const struct stockade_log *log, const struct run *run)
{
    const struct stockade_result *result = run->result;
    const char *program = run->request->argv && *run->request->argv ? *run->request->argv : "";

    if (run->has_started)
        stockade_log(log, STOCKADE_LOG_DEBUG, "%s: ran under profile %s in slot %u as host uid %u",
                     program, run->profile->name, run->sandbox->slot->index,
                     run->sandbox->config.identity.host_uid);
    if (result->verdict == STOCKADE_SANDBOX_ERROR)
        stockade_log(log, STOCKADE_LOG_ERROR, "%s", result->error.message);
    else if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL)
        stockade_log(log, STOCKADE_LOG_WARN, "%s: forbidden-syscall: %s (%s)", program,
                     result->violation.syscall, result->violation.arch);
    else
        stockade_log(log, STOCKADE_LOG_INFO,
                     "%s: %s: cpu %" PRIu64 " us, wall %" PRIu64 " us, memory %" PRIu64 " bytes",
                     program, stockade_verdict_name(result->verdict), result->cpu_time_us,
                     result->wall_time_us, result->memory_bytes);
}

static void execute_run(stockade_runner *runner, struct run *run)
{
    struct stockade_error *error = &run->result->error;
    struct stockade_error secondary_error;

    bool is_sandbox_ok = request_validate(run->request, error) &&
                         !request_is_cancelled(run->request) && host_open(&runner->host, error) &&
                         acquire_sandbox(runner, run) && request_apply(run) && supervise_run(run);
    if (!is_sandbox_ok && !run->has_started)
        run->is_cancelled = run->is_cancelled || request_is_cancelled(run->request);
    if (run->sandbox && !run->sandbox->shared.is_finished)
        init_reap(run->sandbox);
    if (run->sandbox && !ownership_restore(run->sandbox, is_sandbox_ok ? error : &secondary_error))
        is_sandbox_ok = false;
    streams_close(&run->streams);
    determine_verdict(run, is_sandbox_ok);
    log_result(runner->host.log, run);
    copies_close(&run->copies);
    notifications_close(&run->notifications);
    if (run->sandbox)
        release_sandbox(runner, run->sandbox);
}

enum stockade_verdict stockade_run(stockade_runner *runner, const struct stockade_request *request,
                                   struct stockade_result *result)
{
    struct run run = {
        .request = request,
        .profile = request->profile ? request->profile : profile_find_builtin("native"),
        .result = result,
        .notifications = NOTIFICATIONS_INIT,
        .on_start = prepare_next_sandbox,
        .on_start_context = runner,
    };
    sigset_t write_signals;
    sigset_t previous_mask;
    int previous_cancel_state = 0;

    *result = (struct stockade_result){.exit_code = -1};
    streams_init(&run.streams, request);

    /* A broken pipe or a file size limit must make a write fail, and not terminate the caller. */
    (void)sigemptyset(&write_signals);
    (void)sigaddset(&write_signals, SIGPIPE);
    (void)sigaddset(&write_signals, SIGXFSZ);
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_cancel_state);
    (void)pthread_sigmask(SIG_BLOCK, &write_signals, &previous_mask);
    execute_run(runner, &run);
    if (!sigismember(&previous_mask, SIGPIPE) || !sigismember(&previous_mask, SIGXFSZ)) {
        while (sigtimedwait(&write_signals, nullptr, &(struct timespec){}) > 0)
            continue;
        (void)pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    }
    (void)pthread_setcancelstate(previous_cancel_state, nullptr);
    return result->verdict;
}
