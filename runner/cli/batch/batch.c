/* Each worker thread reads a request, runs it and writes its result. There is no queue, and a
 * request never moves between threads. */
#include "cli/batch/batch.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/batch/line_reader.h"
#include "cli/batch/request.h"
#include "cli/batch/worker.h"
#include "cli/cancellation.h"
#include "cli/command_line.h"
#include "cli/diagnostics.h"
#include "cli/result.h"
#include "common/error.h"

static const char USAGE[] =
    "Usage: stockade batch [OPTION]... < REQUESTS\n"
    "Run a program for each line of input, and print its result as one line.\n"
    "A request is a JSON object with an id, argv, and options of \"stockade run\" with _ for -:\n"
    "  {\"id\":1,\"argv\":[\"./a.out\"],\"cpu_time\":\"1s\","
    "\"stdin\":\"1.in\",\"stdout\":\"1.out\"}\n"
    "Streams default to /dev/null. Command-line options are defaults for every request.\n"
    "Exit status: the highest that \"stockade run\" would have returned for any request.\n";

static constexpr int MAX_WORKER_COUNT = 1024;

struct batch {
    struct job defaults;
    struct outputs outputs;
    atomic_bool is_stopped;

    pthread_mutex_t input_mutex; /* guards reader */
    struct line_reader reader;

    pthread_mutex_t output_mutex; /* guards stdout and the two members below */
    int exit_status;
    struct stockade_error fatal_error; /* of the batch itself, not of a request */
};

struct worker_thread {
    pthread_t id;
    struct batch *batch;
    struct worker worker;
    int cpu; /* the core to pin programs to, or -1 */
};

/* Locking and unlocking a default mutex cannot fail. */
static void lock_mutex(pthread_mutex_t *mutex)
{
    (void)pthread_mutex_lock(mutex);
}

static void unlock_mutex(pthread_mutex_t *mutex)
{
    (void)pthread_mutex_unlock(mutex);
}

/* The caller holds output_mutex. */
static void raise_exit_status(struct batch *batch, int exit_status)
{
    if (batch->exit_status < exit_status)
        batch->exit_status = exit_status;
}

/* Cancels the running requests and wakes the threads that wait for input. error is nullptr if the
 * cause is a signal. */
static void stop_batch(struct batch *batch, const struct stockade_error *error)
{
    lock_mutex(&batch->output_mutex);
    if (error && !error_is_set(&batch->fatal_error))
        batch->fatal_error = *error;
    raise_exit_status(batch, EXIT_NOT_OK);
    batch->is_stopped = true;
    unlock_mutex(&batch->output_mutex);
    request_cancellation();
}

/* Returns the line number of the next request, or 0 if the batch has ended. For an invalid line,
 * *request is nullptr and error is set. */
static size_t read_request(struct batch *batch, json_t **request, struct stockade_error *error)
{
    enum line_status status = LINE_END_OF_INPUT;
    const char *line = nullptr;
    size_t length = 0;

    lock_mutex(&batch->input_mutex);
    if (!batch->is_stopped)
        status = read_line(&batch->reader, batch->defaults.request.cancel_fd, &line, &length);
    size_t line_number = batch->reader.line_number;
    if (status == LINE_OK)
        *request = request_decode(line, length, error);
    else if (status == LINE_TOO_LONG)
        error_set(error, "longer than the limit of %zu bytes", MAX_LINE_BYTES);
    else if (status == LINE_READ_ERROR)
        error_set_errno(error, "cannot read requests from standard input");
    unlock_mutex(&batch->input_mutex);

    if (status == LINE_READ_ERROR || status == LINE_CANCELLED)
        stop_batch(batch, status == LINE_READ_ERROR ? error : nullptr);
    return status == LINE_OK || status == LINE_TOO_LONG ? line_number : 0;
}

/* A request may name its own result file and log. The batch's outputs stay protected as well. */
static bool open_request_outputs(struct outputs *outputs, struct job *job,
                                 const struct batch *batch, struct stockade_error *error)
{
    struct stockade_log batch_log = batch->outputs.log;

    if (job->log_level >= 0)
        batch_log.level = job->log_level;
    if (!job->log_path)
        job->log_level = -1; /* or outputs_open would log to stderr */
    if (job->result_path && strcmp(job->result_path, "-") == 0)
        job->result_path = nullptr; /* every result goes to stdout already */
    if (!outputs_open(outputs, job, 0, error))
        return false;
    if (!job->log_path)
        outputs->log = batch_log;
    for (size_t i = 0; i < batch->outputs.protected_fd_count; i++)
        outputs_add_protected_fd(outputs, batch->outputs.protected_fds[i]);
    return true;
}

/* Replaces everything in buffer after its first id_end bytes with result. */
static void complete_result_line(struct text_buffer *buffer, size_t id_end,
                                 const struct stockade_result *result)
{
    buffer->length = id_end;
    append_text(buffer, ",");
    append_result_members(buffer, result);
    append_text(buffer, "}\n");
}

static void write_result_line(struct batch *batch, const struct text_buffer *buffer,
                              enum stockade_verdict verdict)
{
    struct stockade_error error;

    lock_mutex(&batch->output_mutex);
    bool is_written =
        outputs_write_result(&batch->outputs, buffer, batch->defaults.request.cancel_fd, &error);
    raise_exit_status(batch, get_exit_status(verdict));
    unlock_mutex(&batch->output_mutex);
    if (!is_written || verdict == STOCKADE_CANCELLED)
        stop_batch(batch, is_written ? nullptr : &error);
}

/* If request is nullptr, reports error as the result of the line. */
static void handle_request(struct worker_thread *thread, json_t *request, size_t line_number,
                           struct stockade_error *error)
{
    struct batch *batch = thread->batch;
    struct outputs outputs = {};
    struct stockade_result result;
    struct text_buffer buffer;
    struct job job;

    buffer.length = 0;
    append_text(&buffer, "{\"id\":");
    job_init(&job);
    bool is_valid = request_append_id(request, &buffer, error) && request &&
                    job_init_from_defaults(&job, &batch->defaults, error);
    size_t id_end = buffer.length;
    job.request.cpu = thread->cpu;
    if (!is_valid || !request_apply_to_job(request, &job, error) ||
        !open_request_outputs(&outputs, &job, batch, error) ||
        !worker_run_job(&thread->worker, &job, &outputs, &result, error)) {
        error_prepend_context(error, "line %zu", line_number);
        stockade_log(&batch->outputs.log, STOCKADE_LOG_ERROR, "%s", error->message);
        set_error_result(&result, error);
    }
    complete_result_line(&buffer, id_end, &result);
    if (!outputs_write_result(&outputs, &buffer, job.request.cancel_fd, error)) {
        set_error_result(&result, error);
        complete_result_line(&buffer, id_end, &result);
    }
    write_result_line(batch, &buffer, result.verdict);
    thread->worker.log = batch->outputs.log; /* the request's own log is closed next */
    outputs_close(&outputs);
    job_free(&job);
}

static void *run_worker_thread(void *argument)
{
    struct worker_thread *thread = argument;

    for (;;) {
        struct stockade_error error = {};
        json_auto_t *request = nullptr;
        size_t line_number = read_request(thread->batch, &request, &error);

        if (line_number == 0)
            break;
        handle_request(thread, request, line_number, &error);
    }
    worker_reset(&thread->worker);
    return nullptr;
}

static bool assign_cores(struct worker_thread *threads, int thread_count,
                         struct stockade_error *error)
{
    cpu_set_t allowed_cpus;

    if (sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) != 0)
        return error_set_errno(error, "--pin: cannot get the CPU affinity");
    if (CPU_COUNT(&allowed_cpus) < thread_count)
        return error_set(error, "--pin: %d jobs need one core each, but only %d are available",
                         thread_count, CPU_COUNT(&allowed_cpus));
    /* In descending order, because core 0 handles most of a host's interrupts. */
    for (int cpu = CPU_SETSIZE - 1, index = 0; index < thread_count; cpu--)
        if (CPU_ISSET(cpu, &allowed_cpus))
            threads[index++].cpu = cpu;
    return true;
}

/* Each worker keeps a few dozen descriptors open, and the usual soft limit is 1024. */
static bool raise_descriptor_limit(struct stockade_error *error)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return error_set_errno(error, "cannot get RLIMIT_NOFILE");
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
           error_set_errno(error, "cannot raise RLIMIT_NOFILE to %ju", (uintmax_t)limit.rlim_max);
}

static bool prepare_batch(struct batch *batch, struct worker_thread *threads, int closed_fd_mask,
                          struct stockade_error *error)
{
    struct job *defaults = &batch->defaults;

    for (int i = 0; i < defaults->worker_count; i++) {
        threads[i].batch = batch;
        threads[i].cpu = -1;
    }
    if (defaults->pin_workers && !assign_cores(threads, defaults->worker_count, error))
        return false;
    defaults->result_fd = STDOUT_FILENO;
    if (!outputs_open(&batch->outputs, defaults, closed_fd_mask, error))
        return false;
    if (batch->outputs.log.fd < 0) {
        batch->outputs.log = (struct stockade_log){STDERR_FILENO, STOCKADE_LOG_WARN};
        outputs_add_protected_fd(&batch->outputs, STDERR_FILENO);
    }
    /* A program that could append to the input could request a run with all layers disabled. */
    outputs_add_protected_fd(&batch->outputs, STDIN_FILENO);
    if (defaults->worker_count > 1 && !raise_descriptor_limit(error))
        return false;
    defaults->request.cancel_fd = open_cancel_fd(error);
    if (defaults->request.cancel_fd < 0)
        return false;
    /* An invalid default profile is a usage error, not an error of every request. */
    return !defaults->profile_name ||
           worker_get_profile(&threads[0].worker, defaults->profile_name, error);
}

/* The calling thread is threads[0]. */
static void run_worker_threads(struct batch *batch, struct worker_thread *threads)
{
    struct stockade_error error;
    int started_count = 1;
    int error_number = 0;

    lock_mutex(&batch->input_mutex); /* no request runs unless every thread has started */
    while (started_count < batch->defaults.worker_count && !error_number) {
        struct worker_thread *thread = &threads[started_count];

        error_number = pthread_create(&thread->id, nullptr, run_worker_thread, thread);
        started_count += !error_number;
    }
    if (error_number) {
        error_set(&error, "cannot create the thread for job %d: %s; lower --jobs",
                  started_count + 1, strerror(error_number));
        stop_batch(batch, &error);
    }
    unlock_mutex(&batch->input_mutex);
    run_worker_thread(&threads[0]);
    while (--started_count > 0)
        (void)pthread_join(threads[started_count].id, nullptr); /* joinable, so it cannot fail */
}

static int run_batch(struct batch *batch, int closed_fd_mask)
{
    struct stockade_error *error = &batch->fatal_error;
    int worker_count = batch->defaults.worker_count;

    if (!error_is_set(error) && (worker_count < 1 || worker_count > MAX_WORKER_COUNT))
        error_set(error, "--jobs: %d is not in the range 1 to %d", worker_count, MAX_WORKER_COUNT);
    if (error_is_set(error))
        return print_error(error);

    struct worker_thread *threads = calloc((size_t)worker_count, sizeof *threads);
    batch->reader.buffer = malloc(LINE_BUFFER_SIZE);
    if (!threads || !batch->reader.buffer)
        error_set(error, "out of memory");
    else if (prepare_batch(batch, threads, closed_fd_mask, error))
        run_worker_threads(batch, threads);
    free(batch->reader.buffer);
    free(threads);
    return error_is_set(error) ? print_error(error) : batch->exit_status;
}

int execute_batch_command(char **arguments, int closed_fd_mask)
{
    struct batch batch = {
        .input_mutex = PTHREAD_MUTEX_INITIALIZER,
        .output_mutex = PTHREAD_MUTEX_INITIALIZER,
    };

    job_init(&batch.defaults);
    /* run_batch reports a usage error, unless --help is given. */
    (void)parse_all_arguments(arguments, SCOPE_BATCH, &batch.defaults, nullptr, &batch.fatal_error);
    int exit_status = batch.defaults.print_help ? print_help(USAGE, SCOPE_BATCH)
                                                : run_batch(&batch, closed_fd_mask);
    job_free(&batch.defaults);
    return exit_status;
}
