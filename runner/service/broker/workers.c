#include "service/broker/workers.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

#include "service/broker/jobs/compiled.h"
#include "service/broker/jobs/debug.h"
#include "service/broker/jobs/exec.h"
#include "service/broker/jobs/interpreter.h"
#include "service/broker/jobs/probe.h"
#include "service/shared/allocation.h"
#include "service/shared/fd_passing.h"

/* Greater than the sum of the front's own limits, so only a faulty front reaches it. */
static constexpr size_t MAX_WORKERS = 2048;
static constexpr struct timeval IDLE_TIMEOUT = {.tv_sec = 10};

static const struct {
    void (*run)(struct job_context *job);
    size_t fd_count;
} JOB_HANDLERS[JOB_KIND_COUNT] = {
    [JOB_PROBE] = {run_probe_job, 0},
    [JOB_READINESS] = {run_readiness_job, 0},
    [JOB_EXEC] = {run_exec_job, EXEC_FD_COUNT},
    [JOB_PYTHON] = {run_python_job, INTERPRETER_FD_COUNT},
    [JOB_BASH] = {run_bash_job, INTERPRETER_FD_COUNT},
    [JOB_COMPILED] = {run_compiled_job, COMPILED_FD_COUNT},
    [JOB_DEBUG] = {run_debug_job, DEBUG_FD_COUNT},
};

/* The workers that read one channel. */
struct worker_group {
    struct broker *broker;
    int channel_fd;
    bool prepare_ahead;
    size_t idle_count;
};

static struct {
    pthread_mutex_t mutex; /* guards worker_count and each idle_count */
    pthread_cond_t all_exited;
    size_t worker_count;
    struct worker_group groups[CHANNEL_COUNT];
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER, .all_exited = PTHREAD_COND_INITIALIZER};

static void *run_worker(void *argument);

/* The caller holds pool.mutex. */
static bool start_worker(struct worker_group *group)
{
    pthread_t thread;

    if (pool.worker_count >= MAX_WORKERS ||
        pthread_create(&thread, nullptr, run_worker, group) != 0)
        return false;
    pthread_detach(thread);
    pool.worker_count++;
    group->idle_count++;
    return true;
}

/* Returns false, and the caller stays idle, if no other worker could receive the next request. */
static bool try_mark_busy(struct worker_group *group)
{
    pthread_mutex_lock(&pool.mutex);
    bool has_replacement = group->idle_count > 1 || start_worker(group);
    group->idle_count -= has_replacement;
    pthread_mutex_unlock(&pool.mutex);
    return has_replacement;
}

static void mark_idle(struct worker_group *group)
{
    pthread_mutex_lock(&pool.mutex);
    group->idle_count++;
    pthread_mutex_unlock(&pool.mutex);
}

/* Returns false if the caller is the group's only idle worker, and so must not exit. */
static bool try_leave_group(struct worker_group *group)
{
    pthread_mutex_lock(&pool.mutex);
    bool is_redundant = group->idle_count > 1;
    group->idle_count -= is_redundant;
    pthread_mutex_unlock(&pool.mutex);
    return is_redundant;
}

/* fds[0] is the job socket, so the last descriptor that a job needs has the index fd_count. */
static bool is_valid_request(const struct broker_request *request, const int *fds)
{
    return request->kind < JOB_KIND_COUNT && request->compiler < COMPILER_COUNT &&
           request->timeout_ms <= MAX_TIMEOUT_MS && fds[JOB_HANDLERS[request->kind].fd_count] >= 0;
}

/* Returns false when the worker should exit. */
static bool serve_request(struct worker_group *group, stockade_runner *runner)
{
    int fds[MAX_PASSED_FDS];
    struct job_context job;

    memset(&job, 0, sizeof job); /* includes the padding, because job.report is sent to the front */
    ssize_t size = receive_with_fds(group->channel_fd, &job.request, sizeof job.request, fds);
    if (size < 0 && errno == EAGAIN) /* IDLE_TIMEOUT has elapsed */
        return !try_leave_group(group);
    job.broker = group->broker;
    job.runner = runner;
    job.socket_fd = fds[0];
    job.fds = fds + 1;
    if (size != sizeof job.request || !is_valid_request(&job.request, fds)) {
        http_error_set(&job.report.error, 500, "the broker received an incomplete request");
    } else if (!try_mark_busy(group)) {
        http_error_set(&job.report.error, 503, "cannot start a thread for another workload");
    } else {
        JOB_HANDLERS[job.request.kind].run(&job);
        mark_idle(group);
    }
    job.report.is_final = true;
    job_send_report(&job);
    close_fds(fds, MAX_PASSED_FDS);
    return size > 0;
}

static void *run_worker(void *argument)
{
    struct worker_group *group = argument;
    struct stockade_options options = {.prepare_ahead = group->prepare_ahead};
    stockade_runner *runner = abort_if_null(stockade_runner_new(&options));

    while (serve_request(group, runner))
        continue;
    stockade_runner_free(runner);
    pthread_mutex_lock(&pool.mutex);
    if (--pool.worker_count == 0)
        pthread_cond_signal(&pool.all_exited);
    pthread_mutex_unlock(&pool.mutex);
    return nullptr;
}

bool workers_start(struct broker *broker, const int channel_fds[CHANNEL_COUNT],
                   struct stockade_error *error)
{
    bool succeeded = true;

    (void)mallopt(M_ARENA_MAX, 1); /* workers allocate little, and there may be hundreds */
    pthread_mutex_lock(&pool.mutex);
    for (int channel = 0; succeeded && channel < CHANNEL_COUNT; channel++) {
        struct worker_group *group = &pool.groups[channel];
        *group = (struct worker_group){.broker = broker,
                                       .channel_fd = channel_fds[channel],
                                       .prepare_ahead = channel == CHANNEL_EXEC};
        succeeded = setsockopt(group->channel_fd, SOL_SOCKET, SO_RCVTIMEO, &IDLE_TIMEOUT,
                               sizeof IDLE_TIMEOUT) == 0 &&
                    start_worker(group);
    }
    pthread_mutex_unlock(&pool.mutex);
    return succeeded || error_set_errno(error, "cannot start the broker's threads");
}

void workers_wait_for_exit(void)
{
    pthread_mutex_lock(&pool.mutex);
    while (pool.worker_count > 0)
        pthread_cond_wait(&pool.all_exited, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}
