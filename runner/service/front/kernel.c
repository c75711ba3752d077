#include "service/front/kernel.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/sys.h"
#include "service/front/bridge_listener.h"
#include "service/front/events.h"
#include "service/front/job.h"
#include "service/front/kernel_result.h"
#include "service/shared/allocation.h"
#include "service/shared/fd_passing.h"
#include "service/shared/file_io.h"

static constexpr size_t MAX_QUEUED_CALLS = 64;
static constexpr size_t MAX_QUEUED_CODE_BYTES = 2 * MAX_BODY_BYTES;
static constexpr size_t MAX_OUTPUT_LENGTH = 2048;
static constexpr size_t MAX_REPLY_HEADER_BYTES = 16;
static constexpr uint32_t RESET_AND_SNAPSHOT_TIMEOUT_MS = 5000;
static constexpr size_t MAX_BACKGROUND_PIPES = 16;
static constexpr int64_t BACKGROUND_POLL_INTERVAL_MS = 50;

struct call {
    struct call_outcome outcome;
    int code_fd;
    size_t code_size;
    int64_t start_ms;
    call_callback *callback;
    void *context;
    STAILQ_ENTRY(call) link;
};

struct kernel {
    struct front *front;
    enum language language;
    STAILQ_HEAD(, call) calls;
    size_t call_count, queued_code_bytes;
    bool is_call_running; /* refers to the first of calls */
    struct event *call_timer;

    /* The interpreter, if job is not nullptr. While it is being killed, control is nullptr. */
    struct job *job;
    struct bufferevent *control;
    struct bridge_listener *bridge_listener;

    /* The pipes of finished calls to which background processes still write. Discarding that output
     * keeps those processes running, and keeps it out of the results of later calls. */
    int background_fds[MAX_BACKGROUND_PIPES];
    size_t eviction_count;
    struct event *background_timer;

    void (*on_destroyed)(void *context); /* set by kernel_destroy */
    void *destroy_context;
};

EVENT_CALLBACK(discard_background_output, struct kernel, kernel)
{
    char buffer[64 * KIB];

    for (size_t i = 0; i < MAX_BACKGROUND_PIPES; i++) {
        int *fd = &kernel->background_fds[i];
        if (*fd >= 0 && read(*fd, buffer, sizeof buffer) == 0)
            sys_close(fd);
        if (*fd >= 0)
            schedule_event(kernel->background_timer, BACKGROUND_POLL_INTERVAL_MS);
    }
}

/* Takes ownership of *fd. If background_fds is full, its elements are evicted in rotation. */
static void add_background_pipe(struct kernel *kernel, int *fd)
{
    size_t index = 0;

    while (index < MAX_BACKGROUND_PIPES && kernel->background_fds[index] >= 0)
        index++;
    if (index == MAX_BACKGROUND_PIPES)
        index = kernel->eviction_count++ % MAX_BACKGROUND_PIPES;
    sys_close(&kernel->background_fds[index]);
    kernel->background_fds[index] = *fd;
    *fd = -1;
    schedule_event(kernel->background_timer, BACKGROUND_POLL_INTERVAL_MS);
}

static struct call_outcome *get_running_outcome(struct kernel *kernel)
{
    return &STAILQ_FIRST(&kernel->calls)->outcome;
}

/* Dequeues the running call, and passes its current outcome to its callback. */
static void finish_call(struct kernel *kernel)
{
    struct call *call = STAILQ_FIRST(&kernel->calls);
    struct call_outcome *outcome = &call->outcome;
    const char *raw_value;

    STAILQ_REMOVE_HEAD(&kernel->calls, link);
    kernel->call_count--;
    kernel->queued_code_bytes -= call->code_size;
    kernel->is_call_running = false;
    event_del(kernel->call_timer);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        capture_stop(&outcome->streams[stream]);
        if (outcome->streams[stream].fd >= 0)
            add_background_pipe(kernel, &outcome->streams[stream].fd);
    }
    outcome->duration_ms = get_monotonic_ms() - call->start_ms;
    json_auto_t *result = build_kernel_result(outcome, &raw_value);
    call->callback(call->context, result, raw_value);
    capture_free(&outcome->streams[STREAM_STDOUT]);
    capture_free(&outcome->streams[STREAM_STDERR]);
    free(outcome->reply);
    sys_close(&call->code_fd);
    free(call);
}

/* A running call finishes with call_status, after the interpreter has exited. */
static void stop_interpreter(struct kernel *kernel, enum call_status call_status)
{
    if (kernel->is_call_running && kernel->control)
        get_running_outcome(kernel)->status = call_status;
    if (kernel->control)
        bufferevent_free(kernel->control);
    kernel->control = nullptr;
    job_cancel(kernel->job);
}

static void process_queue(struct kernel *kernel);

static void handle_interpreter_exit(void *context, const struct job_report *report)
{
    struct kernel *kernel = context;

    kernel->job = nullptr;
    stop_interpreter(kernel, report->result.verdict == STOCKADE_CANCELLED
                                 ? CALL_ABORTED
                                 : CALL_INTERPRETER_EXITED);
    bridge_listener_close(kernel->bridge_listener);
    if (kernel->is_call_running) {
        struct call_outcome *outcome = get_running_outcome(kernel);
        outcome->sandbox_result = &report->result;
        outcome->start_error = job_get_start_error(report);
        finish_call(kernel);
    }
    process_queue(kernel);
}

/* Reads the driver's reply, whose format is in guest/guest.h. Any other data kills the interpreter.
 */
static void read_reply(struct bufferevent *control, void *context)
{
    struct evbuffer *input = bufferevent_get_input(control);
    size_t input_size = evbuffer_get_length(input);
    struct kernel *kernel = context;
    char header[MAX_REPLY_HEADER_BYTES + 1] = "", *end = nullptr;

    evbuffer_copyout(input, header, MAX_REPLY_HEADER_BYTES);
    if (kernel->is_call_running && !strchr(header, '\n') && input_size < MAX_REPLY_HEADER_BYTES)
        return;
    size_t payload_size = strtoul(header + 2, &end, 10), header_size = end - header + 1;
    if (!kernel->is_call_running || header[1] != ' ' || *end != '\n' ||
        payload_size > MAX_DRIVER_REPLY_BYTES || input_size > header_size + payload_size) {
        stop_interpreter(kernel, CALL_MALFORMED_REPLY);
        return;
    }
    if (input_size < header_size + payload_size)
        return;
    struct call_outcome *outcome = get_running_outcome(kernel);
    outcome->status = CALL_REPLIED;
    outcome->reply_kind = header[0];
    outcome->reply_size = payload_size;
    outcome->reply = allocate_zeroed(payload_size + 1);
    evbuffer_drain(input, header_size);
    evbuffer_remove(input, outcome->reply, payload_size);
    finish_call(kernel);
    process_queue(kernel);
}

static void start_interpreter(struct kernel *kernel)
{
    struct front *front = kernel->front;
    struct broker_request request = {.kind =
                                         kernel->language == LANGUAGE_BASH ? JOB_BASH : JOB_PYTHON};
    int control_fd, fds[INTERPRETER_FD_COUNT];

    job_create_socket_pair(SOCK_STREAM, &control_fd, &fds[INTERPRETER_FD_CONTROL]);
    kernel->bridge_listener = bridge_listener_open(front, &fds[INTERPRETER_FD_BRIDGE]);
    kernel->job =
        job_start(front, &request, fds, INTERPRETER_FD_COUNT, handle_interpreter_exit, kernel);
    kernel->control = bufferevent_socket_new(front->event_base, control_fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(kernel->control, read_reply, nullptr, nullptr, kernel);
    if (control_fd >= 0)
        bufferevent_enable(kernel->control, EV_READ);
}

static void send_call(struct kernel *kernel, struct call *call)
{
    struct call_outcome *outcome = &call->outcome;
    int fds[CALL_FD_COUNT] = {[CALL_FD_CODE] = call->code_fd};
    char kind = (char)outcome->kind;

    if (!kernel->job)
        start_interpreter(kernel);
    call->code_fd = -1;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        fds[CALL_FD_STDOUT + stream] = capture_open(&outcome->streams[stream], kernel->front,
                                                    MAX_OUTPUT_LENGTH, nullptr, nullptr);
    schedule_event(kernel->call_timer, outcome->timeout_ms);
    if (!send_with_fds(bufferevent_getfd(kernel->control), &kind, 1, fds, CALL_FD_COUNT,
                       MSG_DONTWAIT))
        stop_interpreter(kernel, CALL_INTERPRETER_EXITED);
    close_fds(fds, CALL_FD_COUNT);
}

static void start_next_call(struct kernel *kernel)
{
    struct call *call = STAILQ_FIRST(&kernel->calls);
    enum call_kind kind = call->outcome.kind;
    bool is_bash = kernel->language == LANGUAGE_BASH;
    bool is_no_op = (kind == CALL_SNAPSHOT && (is_bash || !kernel->job)) ||
                    (kind == CALL_RESET && !kernel->job);

    kernel->is_call_running = true;
    call->start_ms = get_monotonic_ms();
    if (kernel->on_destroyed || is_no_op)
        finish_call(kernel);
    else if (kind == CALL_RESET && is_bash) /* the next call starts a new bash */
        stop_interpreter(kernel, CALL_ABORTED);
    else
        send_call(kernel, call);
}

static bool is_interpreter_stopping(const struct kernel *kernel)
{
    return kernel->job && !kernel->control;
}

/* Starts the calls that can start, and completes a pending kernel_destroy, which frees kernel. */
static void process_queue(struct kernel *kernel)
{
    while (!kernel->is_call_running && kernel->call_count && !is_interpreter_stopping(kernel))
        start_next_call(kernel);
    if (!kernel->on_destroyed || kernel->job)
        return;
    close_fds(kernel->background_fds, MAX_BACKGROUND_PIPES);
    event_free(kernel->background_timer);
    event_free(kernel->call_timer);
    kernel->on_destroyed(kernel->destroy_context);
    free(kernel);
}

EVENT_CALLBACK(handle_call_timeout, struct kernel, kernel)
{
    stop_interpreter(kernel, CALL_TIMED_OUT);
}

struct kernel *kernel_create(struct front *front, enum language language)
{
    struct kernel *kernel = allocate_zeroed(sizeof *kernel);

    kernel->front = front;
    kernel->language = language;
    kernel->call_timer = evtimer_new(front->event_base, handle_call_timeout, kernel);
    kernel->background_timer = evtimer_new(front->event_base, discard_background_output, kernel);
    memset(kernel->background_fds, -1, sizeof kernel->background_fds);
    STAILQ_INIT(&kernel->calls);
    return kernel;
}

bool kernel_enqueue_call(struct kernel *kernel, enum call_kind kind, const json_t *code,
                         uint32_t timeout_ms, call_callback *callback, void *context)
{
    size_t code_size = json_string_length(code);

    if (kernel->call_count == MAX_QUEUED_CALLS ||
        kernel->queued_code_bytes + code_size > MAX_QUEUED_CODE_BYTES)
        return false;
    struct call *call = allocate_zeroed(sizeof *call);
    *call =
        (struct call){.outcome = {.language = kernel->language,
                                  .kind = kind,
                                  .timeout_ms = code ? timeout_ms : RESET_AND_SNAPSHOT_TIMEOUT_MS,
                                  .status = CALL_ABORTED,
                                  .streams = {{.fd = -1}, {.fd = -1}}},
                      .code_fd = create_memory_file(code ? json_string_value(code) : "", code_size),
                      .code_size = code_size,
                      .callback = callback,
                      .context = context};
    STAILQ_INSERT_TAIL(&kernel->calls, call, link);
    kernel->call_count++;
    kernel->queued_code_bytes += code_size;
    process_queue(kernel);
    return true;
}

bool kernel_is_busy(const struct kernel *kernel)
{
    return kernel->call_count > 0;
}

void kernel_destroy(struct kernel *kernel, void (*on_destroyed)(void *context), void *context)
{
    kernel->on_destroyed = on_destroyed;
    kernel->destroy_context = context;
    stop_interpreter(kernel, CALL_ABORTED);
    process_queue(kernel);
}
