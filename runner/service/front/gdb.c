#include "service/front/gdb.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "service/front/capture.h"
#include "service/front/events.h"
#include "service/front/job.h"
#include "service/parse/json.h"
#include "service/parse/mi.h"
#include "service/shared/allocation.h"
#include "service/shared/file_io.h"

static constexpr size_t MAX_BUFFERED_BYTES = 4 * MIB; /* of one MI line, or of unsent commands */
static constexpr size_t MAX_OUTPUT_LENGTH = 65536;
static constexpr size_t MAX_DIAGNOSTICS_LENGTH = 800;

/* Asynchronous mode allows the program to be interrupted when a request times out. stdbuf makes the
 * program's output unbuffered. That output goes to descriptor 5, DEBUG_FD_PROGRAM_OUTPUT, which
 * separates it from MI. */
static const char *const SETUP_COMMANDS[] = {
    "-gdb-set mi-async on",
    "-gdb-set disable-randomization off",
    "-gdb-set exec-wrapper stdbuf -o0",
    "-exec-arguments </dev/null >&5 2>&5 5>&-",
    nullptr,
};

struct gdb {
    struct front *front;
    struct gdb_state state;
    struct job *job;
    struct bufferevent *mi_socket;
    size_t scanned_bytes; /* the prefix of the MI input that is known to contain no newline */
    struct capture output, diagnostics;

    /* The current request. A result with a token below first_token is for one that timed out. */
    uint64_t first_token, next_token;
    bool is_waiting_for_stop;
    size_t pending_result_count;
    struct gdb_response response;
    json_t *command_error;
    struct event *request_timer;
    gdb_callback *callback;
    void *context;

    void (*on_destroyed)(void *context); /* set by gdb_destroy */
    void *destroy_context;
};

/* failure is nullptr if gdb has completed the request. */
static void finish_request(struct gdb *gdb, const char *failure)
{
    struct gdb_response response = gdb->response;
    json_auto_t *command_error = gdb->command_error;

    gdb->state.is_busy = false;
    gdb->response = (struct gdb_response){};
    gdb->command_error = nullptr;
    gdb->first_token = gdb->next_token;
    event_del(gdb->request_timer);
    response.command_error = json_string_value(command_error);
    if (response.stop_record && !failure) {
        capture_drain(&gdb->output);
        response.output = gdb->output.text.size ? text_to_json(&gdb->output.text) : nullptr;
        text_free(&gdb->output.text);
    }
    gdb->callback(gdb->context, failure ? &(struct gdb_response){.failure = failure} : &response);
    for (size_t i = 0; i < GDB_MAX_COMMANDS; i++)
        json_decref(response.results[i]);
    json_decref(response.stop_record);
    json_decref(response.output);
}

static void handle_result_record(struct gdb *gdb, const struct mi_record *record)
{
    bool has_resumed = !strcmp(record->class, "running");

    if (has_resumed)
        gdb->state.has_program_started = gdb->state.is_program_running = true;
    if (!gdb->state.is_busy || record->token < gdb->first_token ||
        record->token >= gdb->next_token || !gdb->pending_result_count)
        return;
    gdb->pending_result_count--;
    gdb->is_waiting_for_stop |= has_resumed;
    if (strcmp(record->class, "error")) {
        json_t **result = &gdb->response.results[record->token - gdb->first_token];
        json_decref(*result);
        *result = json_incref(record->data);
    } else if (!gdb->command_error) {
        const char *message = json_get_string_member(record->data, "msg");
        gdb->command_error = json_string(message ? message : "gdb rejected the command");
    }
}

static void handle_stop_record(struct gdb *gdb, json_t *data)
{
    const char *reason = json_get_string_member(data, "reason");
    const char *thread_id = json_get_string_member(data, "thread-id");
    struct gdb_state *state = &gdb->state;

    state->is_program_running = false;
    state->has_program_exited |= reason && !strncmp(reason, "exited", strlen("exited"));
    state->thread_id = thread_id && !state->has_program_exited ? strtol(thread_id, nullptr, 10) : 0;
    if (state->is_busy && gdb->is_waiting_for_stop) {
        gdb->is_waiting_for_stop = false;
        json_decref(gdb->response.stop_record);
        gdb->response.stop_record = json_incref(data);
    }
}

static void handle_mi_line(struct gdb *gdb, const char *line, size_t size)
{
    struct mi_record record;

    if (!mi_parse_record(line, size, &record))
        return;
    if (record.type == '^') {
        handle_result_record(gdb, &record);
    } else if (record.type == '*' && !strcmp(record.class, "stopped")) {
        handle_stop_record(gdb, record.data);
    } else if (record.type == '=' && !strcmp(record.class, "thread-group-exited")) {
        /* gdb also sends this if the program exits in a function that an expression calls. */
        gdb->state.has_program_exited = gdb->state.has_program_started;
    } else if (record.type == '~' && gdb->state.has_program_started) {
        capture_drain(&gdb->output); /* preserves the order of the program's and gdb's output */
        text_append(&gdb->output.text, json_string_value(record.data),
                    json_string_length(record.data));
    }
    json_decref(record.data);
    if (gdb->state.is_busy && !gdb->pending_result_count && !gdb->is_waiting_for_stop)
        finish_request(gdb, nullptr);
}

static void kill_gdb(struct gdb *gdb)
{
    gdb->state.is_terminated = true;
    bufferevent_disable(gdb->mi_socket, EV_READ | EV_WRITE);
    job_cancel(gdb->job);
}

static void read_mi_lines(struct bufferevent *mi_socket, void *context)
{
    struct evbuffer *input = bufferevent_get_input(mi_socket);
    struct gdb *gdb = context;
    struct evbuffer_ptr scan_start;

    while (!gdb->state.is_terminated &&
           evbuffer_ptr_set(input, &scan_start, gdb->scanned_bytes, EVBUFFER_PTR_SET) == 0) {
        ssize_t line_size = evbuffer_search_eol(input, &scan_start, nullptr, EVBUFFER_EOL_LF).pos;
        gdb->scanned_bytes = line_size < 0 ? evbuffer_get_length(input) : 0;
        if (line_size < 0)
            break;
        handle_mi_line(gdb, (const char *)evbuffer_pullup(input, line_size + 1), line_size);
        evbuffer_drain(input, line_size + 1);
    }
    if (gdb->scanned_bytes > MAX_BUFFERED_BYTES)
        kill_gdb(gdb);
}

EVENT_CALLBACK(handle_request_timeout, struct gdb, gdb)
{
    AUTO_FREE char *message =
        format_string("gdb timed out after %" PRId64 "ms", gdb->front->config->debug_timeout_ms);

    if (gdb->state.is_program_running)
        evbuffer_add_printf(bufferevent_get_output(gdb->mi_socket), "-exec-interrupt\n");
    finish_request(gdb, message);
}

static void free_gdb(struct gdb *gdb)
{
    bufferevent_free(gdb->mi_socket);
    event_free(gdb->request_timer);
    capture_free(&gdb->output);
    capture_free(&gdb->diagnostics);
    gdb->on_destroyed(gdb->destroy_context);
    free(gdb);
}

static void handle_gdb_exit(void *context, const struct job_report *report)
{
    struct gdb *gdb = context;
    const char *start_error = job_get_start_error(report);
    const struct text *diagnostics = &gdb->diagnostics.text;

    kill_gdb(gdb);
    capture_stop(&gdb->diagnostics);
    if (gdb->state.is_busy) {
        AUTO_FREE char *message =
            diagnostics->size && !gdb->state.has_program_started
                ? format_string("%.*s", (int)diagnostics->size, diagnostics->bytes)
                : format_string("gdb has ended (%s)",
                                stockade_verdict_name(report->result.verdict));
        finish_request(gdb, start_error ? start_error : message);
    }
    /* This follows finish_request, so that a gdb_destroy in its callback does not free gdb. */
    gdb->job = nullptr;
    if (gdb->on_destroyed)
        free_gdb(gdb);
}

void gdb_send_commands(struct gdb *gdb, const char *const *commands, gdb_callback *callback,
                       void *context)
{
    struct evbuffer *output = bufferevent_get_output(gdb->mi_socket);

    if (evbuffer_get_length(output) > MAX_BUFFERED_BYTES) /* gdb has stopped reading */
        kill_gdb(gdb);
    gdb->state.is_busy = true;
    gdb->is_waiting_for_stop = false;
    gdb->callback = callback;
    gdb->context = context;
    for (gdb->pending_result_count = 0; *commands; commands++, gdb->pending_result_count++)
        evbuffer_add_printf(output, "%" PRIu64 "%s\n", gdb->next_token++, *commands);
    schedule_event(gdb->request_timer, gdb->front->config->debug_timeout_ms);
}

struct gdb *gdb_start(struct front *front, const char *id, const json_t *code,
                      enum compiler compiler, gdb_callback *callback, void *context)
{
    struct broker_request request = {.kind = JOB_DEBUG, .compiler = compiler};
    struct gdb *gdb = allocate_zeroed(sizeof *gdb);
    int mi_fd, fds[DEBUG_FD_COUNT];

    memcpy(request.id, id, UUID_SIZE);
    fds[DEBUG_FD_SOURCE] = create_memory_file(json_string_value(code), json_string_length(code));
    job_create_socket_pair(SOCK_STREAM, &mi_fd, &fds[DEBUG_FD_MI]);
    fds[DEBUG_FD_PROGRAM_OUTPUT] =
        capture_open(&gdb->output, front, MAX_OUTPUT_LENGTH, nullptr, nullptr);
    fds[DEBUG_FD_DIAGNOSTICS] =
        capture_open(&gdb->diagnostics, front, MAX_DIAGNOSTICS_LENGTH, nullptr, nullptr);
    gdb->front = front;
    gdb->first_token = gdb->next_token = 1;
    gdb->request_timer = evtimer_new(front->event_base, handle_request_timeout, gdb);
    gdb->job = job_start(front, &request, fds, DEBUG_FD_COUNT, handle_gdb_exit, gdb);
    gdb->mi_socket = bufferevent_socket_new(front->event_base, mi_fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(gdb->mi_socket, read_mi_lines, nullptr, nullptr, gdb);
    if (mi_fd >= 0)
        bufferevent_enable(gdb->mi_socket, EV_READ);
    gdb_send_commands(gdb, SETUP_COMMANDS, callback, context);
    return gdb;
}

const struct gdb_state *gdb_get_state(const struct gdb *gdb)
{
    return &gdb->state;
}

void gdb_destroy(struct gdb *gdb, void (*on_destroyed)(void *context), void *context)
{
    gdb->on_destroyed = on_destroyed;
    gdb->destroy_context = context;
    kill_gdb(gdb);
    if (!gdb->job)
        free_gdb(gdb);
}
