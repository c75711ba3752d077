#include "service/front/handlers/debug.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/front/events.h"
#include "service/front/gdb.h"
#include "service/front/handlers/debug_results.h"
#include "service/front/response.h"
#include "service/parse/fields.h"
#include "service/parse/json.h"
#include "service/parse/mi.h"
#include "service/shared/allocation.h"

static const char SESSION_ID_PREFIX[] = "c-debug-";
static const char LIST_FRAMES_COMMAND[] = "-stack-list-frames 0 999";

struct debug_session {
    struct front *front;
    char id[sizeof SESSION_ID_PREFIX + UUID_SIZE];
    struct gdb *gdb;
    bool is_active;           /* gdb has started, and the session is not being destroyed */
    json_int_t last_used_at;  /* in milliseconds since the epoch */
    struct event *idle_timer; /* nullptr while the session is being destroyed */
    struct http_exchange *detach_exchange;

    /* The request that gdb is serving. */
    struct http_exchange *exchange;
    debug_result_builder *build_result;
    json_t *breakpoint_result; /* sent if gdb accepts the breakpoint */

    TAILQ_ENTRY(debug_session) link;
};

struct debug_registry {
    TAILQ_HEAD(, debug_session) sessions;
    int session_count;
};

struct debug_registry *create_debug_registry(void)
{
    struct debug_registry *registry = allocate_zeroed(sizeof *registry);

    TAILQ_INIT(&registry->sessions);
    return registry;
}

int count_debug_sessions(const struct debug_registry *registry)
{
    return registry->session_count;
}

static void free_session(void *context)
{
    struct debug_session *session = context;
    struct debug_registry *registry = session->front->debug_sessions;

    TAILQ_REMOVE(&registry->sessions, session, link);
    registry->session_count--;
    if (session->detach_exchange)
        send_ok(session->detach_exchange);
    json_decref(session->breakpoint_result);
    free(session);
}

static void destroy_session(void *context)
{
    struct debug_session *session = context;

    if (!session->idle_timer)
        return;
    session->is_active = false;
    free_event(&session->idle_timer);
    gdb_destroy(session->gdb, free_session, session);
}

EVENT_CALLBACK(expire_idle_session, struct debug_session, session)
{
    if (!gdb_get_state(session->gdb)->is_busy) /* otherwise gdb's response restarts the timer */
        destroy_session(session);
}

static void renew_session(struct debug_session *session)
{
    session->last_used_at = get_epoch_ms();
    if (session->idle_timer)
        schedule_event(session->idle_timer, session->front->config->debug_idle_timeout_ms);
}

static void finish_attach(void *context, const struct gdb_response *response)
{
    struct debug_session *session = context;
    const char *error = response->failure ? response->failure : response->command_error;

    if (error) {
        send_error(session->exchange, 500, "debug attach failed: %s", error);
        destroy_session(session);
        return;
    }
    session->is_active = true;
    renew_session(session);
    send_json(session->exchange, 200, json_pack("{ss}", "sessionId", session->id));
}

void handle_debug_attach(struct http_exchange *exchange)
{
    const json_t *code = json_get_member(exchange->body, "code");
    enum compiler compiler = parse_compiler(json_get_member(exchange->body, "cc"));
    struct front *front = exchange->front;
    struct debug_registry *registry = front->debug_sessions;
    char uuid[UUID_SIZE];

    if (registry->session_count >= front->config->max_debug_sessions) {
        send_error(exchange, 503, "debug session limit (%" PRId64 ") reached; detach one, or retry",
                   front->config->max_debug_sessions);
        return;
    }
    if (!json_string_length(code)) {
        send_error(exchange, 400, "code required");
        return;
    }
    struct debug_session *session = allocate_zeroed(sizeof *session);
    uuid_generate(uuid, front->config->instance);
    (void)snprintf(session->id, sizeof session->id, "%s%s", SESSION_ID_PREFIX, uuid);
    session->front = front;
    session->exchange = exchange;
    session->idle_timer = evtimer_new(front->event_base, expire_idle_session, session);
    session->gdb = gdb_start(front, uuid, code, compiler, finish_attach, session);
    TAILQ_INSERT_TAIL(&registry->sessions, session, link);
    registry->session_count++;
    exchange->on_disconnect = destroy_session;
    exchange->context = session;
}

/* Renews and returns the session that the body names, or sends an error and returns nullptr. The
 * protocol specifies a different not_found_message for detach. */
static struct debug_session *require_session_with_message(struct http_exchange *exchange,
                                                          const char *not_found_message)
{
    const char *id = json_get_string_member(exchange->body, "sessionId");
    struct debug_session *session = TAILQ_FIRST(&exchange->front->debug_sessions->sessions);

    if (!id || !*id) {
        send_error(exchange, 400, "sessionId required");
        return nullptr;
    }
    while (session && !(session->is_active && !strcmp(session->id, id)))
        session = TAILQ_NEXT(session, link);
    if (session)
        renew_session(session);
    else
        send_error(exchange, 404, "%s: %s", not_found_message, id);
    return session;
}

static struct debug_session *require_session(struct http_exchange *exchange)
{
    return require_session_with_message(exchange, "session not found/expired");
}

void handle_debug_detach(struct http_exchange *exchange)
{
    struct debug_session *session = require_session_with_message(exchange, "session not found");

    if (session) {
        session->detach_exchange = exchange;
        destroy_session(session);
    }
}

void handle_debug_list(struct http_exchange *exchange)
{
    const struct debug_session *session = TAILQ_FIRST(&exchange->front->debug_sessions->sessions);
    json_t *sessions = json_array();

    for (; session; session = TAILQ_NEXT(session, link))
        if (session->is_active)
            json_array_append_new(sessions, json_pack("{ss sI ss}", "id", session->id, "lastUsedAt",
                                                      session->last_used_at, "language", "c"));
    send_json(exchange, 200, sessions);
}

static void send_result(void *context, const struct gdb_response *response)
{
    struct debug_session *session = context;
    json_t *body;

    renew_session(session);
    if (response->failure)
        body = build_debug_error(response->failure);
    else if (session->build_result)
        body = session->build_result(gdb_get_state(session->gdb), response);
    else if (response->command_error)
        body = build_debug_error(response->command_error);
    else
        body = json_incref(session->breakpoint_result);
    send_json(session->exchange, 200, body);
}

/* If build_result is nullptr, the response on success is session->breakpoint_result. If gdb cannot
 * accept a request, sends the error and returns false. */
static bool run_commands(struct http_exchange *exchange, struct debug_session *session,
                         debug_result_builder *build_result, const char *const *commands)
{
    const struct gdb_state *state = gdb_get_state(session->gdb);

    if (state->is_terminated || state->is_busy) {
        send_json(exchange, 200,
                  build_debug_error(state->is_terminated ? "gdb has ended" : "gdb is busy"));
        return false;
    }
    session->exchange = exchange;
    session->build_result = build_result;
    gdb_send_commands(session->gdb, commands, send_result, session);
    return true;
}

/* Returns the MI options that select a frame of the thread that stopped last, in a new string. */
static char *format_frame_options(const struct debug_session *session, int frame_index)
{
    long thread_id = gdb_get_state(session->gdb)->thread_id;

    return thread_id ? format_string(" --thread %ld --frame %d", thread_id, frame_index)
                     : duplicate_string("");
}

/* Like format_frame_options, or sends 400 and returns nullptr. A frame_id of nullptr means 0. */
static char *require_frame_options(struct http_exchange *exchange,
                                   const struct debug_session *session, const json_t *frame_id)
{
    if (frame_id && !json_is_integer_in_range(frame_id, 0, INT32_MAX)) {
        send_error(exchange, 400, "frameId must be an integer from 0");
        return nullptr;
    }
    return format_frame_options(session, (int)json_number_value(frame_id));
}

static void resume_program(struct http_exchange *exchange, struct debug_session *session,
                           const char *command)
{
    if (gdb_get_state(session->gdb)->has_program_exited)
        send_json(exchange, 200, json_pack("{ss}", "reason", "exited"));
    else
        run_commands(exchange, session, build_stop_result, (const char *[]){command, nullptr});
}

void handle_debug_continue(struct http_exchange *exchange)
{
    struct debug_session *session = require_session(exchange);

    if (session)
        resume_program(exchange, session,
                       gdb_get_state(session->gdb)->has_program_started ? "-exec-continue"
                                                                        : "-exec-run");
}

void handle_debug_step(struct http_exchange *exchange)
{
    static const char *const directions[] = {"into", "over", "out", nullptr};
    static const char *const commands[] = {"-exec-step", "-exec-next", "-exec-finish"};
    const json_t *direction = json_get_member(exchange->body, "direction");
    int index = direction ? json_find_choice(direction, directions) : 0;
    struct debug_session *session = require_session(exchange);

    if (!session)
        return;
    if (index < 0) {
        send_error(exchange, 400, "direction must be into, over or out");
        return;
    }
    /* Frame 0 is selected explicitly, because an earlier request may have selected another. */
    AUTO_FREE char *options = format_frame_options(session, 0);
    AUTO_FREE char *command = format_string("%s%s", commands[index], options);
    resume_program(exchange, session, command);
}

void handle_debug_breakpoint(struct http_exchange *exchange)
{
    const json_t *line = json_get_member(exchange->body, "line");
    json_t *condition = json_get_member(exchange->body, "condition");
    size_t condition_size = json_string_length(condition);
    AUTO_FREE char *quoted = mi_quote_string(json_string_value(condition), condition_size);
    struct debug_session *session = require_session(exchange);

    if (!session)
        return;
    if (!json_is_integer_in_range(line, 1, INT32_MAX)) {
        send_error(exchange, 400, "line (number) required");
    } else if (!quoted || (condition && !json_is_string(condition))) {
        send_error(exchange, 400, "condition must be a string with no control characters");
    } else {
        int line_number = (int)json_number_value(line);
        AUTO_FREE char *command =
            condition_size ? format_string("-break-insert -c %s main.c:%d", quoted, line_number)
                           : format_string("-break-insert main.c:%d", line_number);
        if (!run_commands(exchange, session, nullptr, (const char *[]){command, nullptr}))
            return;
        json_decref(session->breakpoint_result);
        session->breakpoint_result =
            json_pack("{so si sO*}", "id", json_sprintf("bp-%d", line_number), "line", line_number,
                      "condition", condition_size ? condition : nullptr);
    }
}

void handle_debug_stack(struct http_exchange *exchange)
{
    struct debug_session *session = require_session(exchange);

    if (session)
        run_commands(exchange, session, build_stack_result,
                     (const char *[]){LIST_FRAMES_COMMAND, nullptr});
}

/* extra_command may be nullptr. */
static void list_variables(struct http_exchange *exchange, const json_t *frame_id,
                           debug_result_builder *build_result, const char *extra_command)
{
    struct debug_session *session = require_session(exchange);
    AUTO_FREE char *options =
        session ? require_frame_options(exchange, session, frame_id) : nullptr;

    if (!options)
        return;
    AUTO_FREE char *values_command = format_string("-stack-list-variables%s --all-values", options);
    AUTO_FREE char *types_command =
        format_string("-stack-list-variables%s --simple-values", options);
    run_commands(exchange, session, build_result,
                 (const char *[]){values_command, types_command, extra_command, nullptr});
}

void handle_debug_variables(struct http_exchange *exchange)
{
    list_variables(exchange, json_get_member(exchange->body, "frameId"), build_variables_result,
                   nullptr);
}

void handle_debug_snapshot(struct http_exchange *exchange)
{
    list_variables(exchange, nullptr, build_snapshot_result, LIST_FRAMES_COMMAND);
}

void handle_debug_evaluate(struct http_exchange *exchange)
{
    const json_t *expression = json_get_member(exchange->body, "expr");
    const json_t *frame_id = json_get_member(exchange->body, "frameId");
    AUTO_FREE char *quoted =
        mi_quote_string(json_string_value(expression), json_string_length(expression));
    struct debug_session *session = require_session(exchange);
    AUTO_FREE char *options =
        session ? require_frame_options(exchange, session, frame_id) : nullptr;

    if (!options)
        return;
    if (!json_string_length(expression)) {
        send_error(exchange, 400, "expr required");
    } else if (!quoted) {
        send_error(exchange, 400, "expr must have no control characters");
    } else {
        AUTO_FREE char *command = format_string("-data-evaluate-expression%s %s", options, quoted);
        run_commands(exchange, session, build_evaluate_result, (const char *[]){command, nullptr});
    }
}
