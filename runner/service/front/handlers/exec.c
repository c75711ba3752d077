#include "service/front/handlers/exec.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "service/front/capture.h"
#include "service/front/job.h"
#include "service/front/record_table.h"
#include "service/front/response.h"
#include "service/parse/exec_request.h"
#include "service/parse/fields.h"
#include "service/parse/json.h"
#include "service/shared/allocation.h"
#include "service/shared/file_io.h"

static constexpr uint32_t DEFAULT_TIMEOUT_MS = 30'000;
static constexpr size_t MAX_RETAINED_RESULT_BYTES = 256 * MIB;
static constexpr size_t MAX_SUBSCRIBERS = 1024;
static constexpr size_t MAX_EVENT_DATA_BYTES = 32 * KIB;
static constexpr uint8_t EXIT_CODE_NOT_STARTED = 127;

/* The state that a command needs only while it runs. */
struct running_command {
    struct front *front;
    struct job *job;
    struct http_exchange *exchange; /* of POST /exec; nullptr after the response has been sent */
    struct capture streams[STREAM_COUNT];
};

/* This is compact, because one is retained for STOCKADE_RESULT_TTL_MS after every command. */
struct exec {
    struct record record;
    struct running_command *running; /* nullptr after the command has finished */
    LIST_HEAD(, subscriber) subscribers;
    char *outputs[STREAM_COUNT]; /* set when the command has finished */
    uint32_t output_sizes[STREAM_COUNT];
    uint32_t truncated_length;
    int8_t truncated_stream; /* -1 if neither is truncated */
    uint8_t exit_code, signal;
    bool has_timed_out;
};

/* A client of an event stream. It has offsets into the command's output instead of a copy, so a
 * slow client makes the service buffer only one event. */
struct subscriber {
    struct exec *exec;
    struct http_exchange *exchange;
    size_t offsets[STREAM_COUNT];
    bool is_sending;
    LIST_ENTRY(subscriber) link;
};

struct exec_registry {
    struct record_table *table;
    int64_t running_count;
    size_t subscriber_count;
};

static const char *get_output(const struct exec *exec, int stream, size_t *size)
{
    const struct text *live_text = exec->running ? &exec->running->streams[stream].text : nullptr;
    const char *bytes = live_text ? live_text->bytes : exec->outputs[stream];

    *size = live_text ? live_text->size : exec->output_sizes[stream];
    return bytes ? bytes : "";
}

static json_t *build_signal_json(int signal)
{
    if (!signal)
        return json_null();
    return sigabbrev_np(signal) ? json_sprintf("SIG%s", sigabbrev_np(signal))
                                : json_sprintf("SIG%d", signal);
}

static json_t *build_exit_status_json(const struct exec *exec)
{
    return json_pack("{si so sb}", "exitCode", exec->exit_code, "signal",
                     build_signal_json(exec->signal), "timedOut", exec->has_timed_out);
}

static json_t *build_result_json(const struct exec *exec)
{
    json_t *result = json_object();

    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        size_t size;
        const char *bytes = get_output(exec, stream, &size);
        json_object_set_new(result, STREAM_NAMES[stream], json_stringn_nocheck(bytes, size));
    }
    json_object_update_new(result, build_exit_status_json(exec));
    json_object_set_new(result, "execId", json_string(exec->record.id));
    /* The command was killed, so the protocol reports the kept length twice. */
    if (exec->truncated_stream >= 0)
        json_object_set_new(result, "truncated",
                            build_truncation_json(STREAM_NAMES[exec->truncated_stream],
                                                  exec->truncated_length, exec->truncated_length));
    return result;
}

static void remove_subscriber(void *context)
{
    struct subscriber *subscriber = context;

    subscriber->exchange->front->execs->subscriber_count--;
    LIST_REMOVE(subscriber, link);
    end_event_stream(subscriber->exchange);
    free(subscriber);
}

/* Does nothing if the subscriber has received all the output of a command that is still running. */
static void send_next_event(void *context)
{
    struct subscriber *subscriber = context;

    subscriber->is_sending = false;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        size_t size, start = subscriber->offsets[stream];
        const char *bytes = get_output(subscriber->exec, stream, &size);
        if (start == size)
            continue;
        size_t end = min_u64(size, start + MAX_EVENT_DATA_BYTES);
        /* An event must not end inside a UTF-8 sequence. */
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): end is less than size */
        while (end < size && (bytes[end] & 0xc0) == 0x80)
            end--;
        subscriber->offsets[stream] = end;
        subscriber->is_sending = true;
        send_stream_event(subscriber->exchange, "output",
                          json_pack("{ss so}", "stream", STREAM_NAMES[stream], "data",
                                    json_stringn_nocheck(bytes + start, end - start)));
        return;
    }
    if (!subscriber->exec->running) {
        send_stream_event(subscriber->exchange, "done", build_exit_status_json(subscriber->exec));
        remove_subscriber(subscriber);
    }
}

static void notify_subscribers(struct exec *exec)
{
    for (struct subscriber *subscriber = LIST_FIRST(&exec->subscribers), *next; subscriber;
         subscriber = next) {
        next = LIST_NEXT(subscriber, link);
        if (!subscriber->is_sending)
            send_next_event(subscriber);
    }
}

/* Only the first stream that exceeds its limit is recorded. */
static void record_truncation(struct exec *exec)
{
    int stream = find_truncated_stream(exec->running->streams);

    if (exec->truncated_stream < 0 && stream >= 0) {
        exec->truncated_stream = (int8_t)stream;
        exec->truncated_length = exec->running->streams[stream].text.length;
    }
}

static void handle_output(void *context)
{
    struct exec *exec = context;

    record_truncation(exec);
    if (exec->truncated_stream >= 0)
        job_cancel(exec->running->job);
    notify_subscribers(exec);
}

/* Appends a line from the service itself, to which the output limit does not apply. */
static void append_to_stderr(struct exec *exec, const char *prefix, const char *message)
{
    struct text *text = &exec->running->streams[STREAM_STDERR].text;
    bool needs_newline = text->size && text->bytes[text->size - 1] != '\n';
    AUTO_FREE char *line = format_string("%s%s%s\n", needs_newline ? "\n" : "", prefix, message);

    text->max_length = SIZE_MAX;
    text->input_length = text->length;
    text_append(text, line, strlen(line));
    text_finish(text);
}

static void set_exit_status(struct exec *exec, const struct job_report *report)
{
    const struct stockade_result *result = &report->result;
    const char *start_error = job_get_start_error(report);

    if (start_error) {
        exec->exit_code = EXIT_CODE_NOT_STARTED;
        append_to_stderr(exec, "spawn error: ", start_error);
        return;
    }
    exec->has_timed_out = result->verdict == STOCKADE_WALL_TIME_LIMIT;
    if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL) {
        exec->signal = SIGSYS;
        append_to_stderr(exec, "stockade: forbidden system call: ", result->violation.syscall);
    } else if (exec->has_timed_out || result->exit_code < 0) {
        exec->signal = result->signal && !exec->has_timed_out ? result->signal : SIGKILL;
    }
    /* If a limit killed only a child process, the command must still not report success. */
    if (result->verdict == STOCKADE_MEMORY_LIMIT || result->verdict == STOCKADE_CPU_TIME_LIMIT ||
        result->verdict == STOCKADE_OUTPUT_LIMIT) {
        if (result->exit_code == 0)
            exec->signal = SIGKILL;
        append_to_stderr(exec, "stockade: ", stockade_verdict_name(result->verdict));
    }
    exec->exit_code = exec->signal ? 128 + exec->signal : result->exit_code;
    if (report->error.status)
        append_to_stderr(exec, "", report->error.cause.message);
}

/* The protocol's result has no field for the verdict and the resource usage. */
static void add_result_header(struct http_exchange *exchange, const struct exec *exec,
                              const struct stockade_result *result)
{
    enum stockade_verdict verdict = result->verdict;

    /* The front enforces the output limit, so it applies the precedence of verdicts itself. */
    if (exec->truncated_stream >= 0 &&
        (verdict == STOCKADE_CANCELLED || verdict > STOCKADE_OUTPUT_LIMIT))
        verdict = STOCKADE_OUTPUT_LIMIT;
    AUTO_FREE char *value = format_string("verdict=%s, cpu_time_us=%" PRIu64
                                          ", wall_time_us=%" PRIu64 ", memory_bytes=%" PRIu64,
                                          stockade_verdict_name(verdict), result->cpu_time_us,
                                          result->wall_time_us, result->memory_bytes);
    add_response_header(exchange, "Stockade-Result", value);
}

static void send_exec_state(struct http_exchange *exchange, const struct exec *exec)
{
    send_json(exchange, 200,
              json_pack("{ss ss so*}", "status", exec->running ? "running" : "done", "execId",
                        exec->record.id, "result",
                        exec->running ? nullptr : build_result_json(exec)));
}

static void destroy_exec(void *record)
{
    struct exec *exec = record;

    while (!LIST_EMPTY(&exec->subscribers))
        http_exchange_disconnect(LIST_FIRST(&exec->subscribers)->exchange);
    free(exec->outputs[STREAM_STDOUT]);
    free(exec->outputs[STREAM_STDERR]);
    free(exec);
}

/* Moves the output into exec, and frees exec->running. */
static void store_result(struct exec *exec, const struct job_report *report)
{
    AUTO_FREE struct running_command *running = exec->running;

    capture_stop(&running->streams[STREAM_STDOUT]);
    capture_stop(&running->streams[STREAM_STDERR]);
    record_truncation(exec);
    set_exit_status(exec, report);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        struct text *text = &running->streams[stream].text;
        exec->output_sizes[stream] = text->size;
        if (text->size) {
            exec->outputs[stream] = abort_if_null(realloc(text->bytes, text->size));
            text->bytes = nullptr;
        }
        capture_free(&running->streams[stream]);
    }
    exec->running = nullptr;
}

static void handle_report(void *context, const struct job_report *report)
{
    struct exec *exec = context;
    struct http_exchange *exchange = exec->running->exchange;
    struct front *front = exec->running->front;

    if (!report->is_final) { /* a streaming command has started */
        exec->running->exchange = nullptr;
        send_exec_state(exchange, exec);
        return;
    }
    store_result(exec, report);
    front->execs->running_count--;
    front->active_work_count--;
    record_table_schedule_expiry(front->execs->table, &exec->record,
                                 sizeof *exec + exec->output_sizes[STREAM_STDOUT] +
                                     exec->output_sizes[STREAM_STDERR]);
    if (exchange && report->error.status && !report->has_run) {
        send_http_error(exchange, &report->error);
    } else if (exchange) {
        add_result_header(exchange, exec, &report->result);
        send_json(exchange, 200, build_result_json(exec));
    }
    notify_subscribers(exec);
}

/* If the client disconnects before the response, no one has the id needed to read the result. */
static void cancel_command(void *context)
{
    const struct exec *exec = context;

    job_cancel(exec->running->job);
}

static void start_command(struct http_exchange *exchange, const struct exec_request *command,
                          uint32_t timeout_ms)
{
    struct front *front = exchange->front;
    struct exec *exec = allocate_zeroed(sizeof *exec);
    struct running_command *running = allocate_zeroed(sizeof *running);
    struct broker_request request = {.kind = JOB_EXEC,
                                     .timeout_ms = timeout_ms,
                                     .argument_count = command->argument_count,
                                     .report_start = command->is_streaming};
    int fds[EXEC_FD_COUNT];

    uuid_generate(request.id, front->config->instance);
    memcpy(exec->record.id, request.id, UUID_SIZE);
    exec->truncated_stream = -1;
    exec->running = running;
    running->front = front;
    running->exchange = exchange;
    exchange->on_disconnect = cancel_command;
    exchange->context = exec;
    fds[EXEC_FD_STRINGS] = create_memory_file(command->strings, command->strings_size);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        fds[EXEC_FD_STDOUT + stream] =
            capture_open(&running->streams[stream], front, command->max_output_lengths[stream],
                         handle_output, exec);
    running->job = job_start(front, &request, fds, EXEC_FD_COUNT, handle_report, exec);
    record_table_add(front->execs->table, &exec->record);
    front->execs->running_count++;
    front->active_work_count++;
}

void handle_exec_start(struct http_exchange *exchange)
{
    const struct front *front = exchange->front;
    const json_t *timeout = json_get_member(exchange->body, "timeoutMs");
    uint32_t timeout_ms = DEFAULT_TIMEOUT_MS;
    struct exec_request command;
    struct http_error error;

    if (!timeout)
        timeout = json_get_member(exchange->body, "timeout"); /* sent by older clients */
    if (!exec_request_parse(exchange->body, &command, &error) ||
        !parse_timeout(timeout, false, &timeout_ms, &error))
        send_http_error(exchange, &error);
    else if (front->execs->running_count >= front->config->max_jobs)
        send_error(exchange, 429, "%" PRId64 " commands are running already; retry",
                   front->config->max_jobs);
    else
        start_command(exchange, &command, timeout_ms);
    free(command.strings);
}

/* Sends 404 and returns nullptr if the id in the path is unknown. */
static struct exec *require_exec(struct http_exchange *exchange)
{
    struct exec *exec = record_table_find(exchange->front->execs->table, exchange->path_id);

    if (!exec)
        send_error(exchange, 404, "job not found");
    return exec;
}

void handle_exec_get(struct http_exchange *exchange)
{
    const struct exec *exec = require_exec(exchange);

    if (exec)
        send_exec_state(exchange, exec);
}

void handle_exec_cancel(struct http_exchange *exchange)
{
    const struct exec *exec = require_exec(exchange);

    if (!exec)
        return;
    if (exec->running)
        job_cancel(exec->running->job);
    send_ok(exchange);
}

void handle_exec_stream(struct http_exchange *exchange)
{
    struct exec_registry *registry = exchange->front->execs;
    struct exec *exec = require_exec(exchange);

    if (!exec)
        return;
    if (registry->subscriber_count == MAX_SUBSCRIBERS) {
        send_error(exchange, 429, "%zu streams are open already; retry", MAX_SUBSCRIBERS);
        return;
    }
    struct subscriber *subscriber = allocate_zeroed(sizeof *subscriber);
    *subscriber = (struct subscriber){.exec = exec, .exchange = exchange};
    LIST_INSERT_HEAD(&exec->subscribers, subscriber, link);
    registry->subscriber_count++;
    exchange->on_disconnect = remove_subscriber;
    exchange->on_writable = send_next_event;
    exchange->context = subscriber;
    start_event_stream(exchange);
    send_next_event(subscriber);
}

struct exec_registry *create_exec_registry(struct front *front)
{
    struct exec_registry *registry = allocate_zeroed(sizeof *registry);

    registry->table = record_table_create(front, front->config->result_ttl_ms,
                                          MAX_RETAINED_RESULT_BYTES, destroy_exec);
    return registry;
}
