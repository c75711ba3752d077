/* Each require_ function sends the error response itself if its check fails. */
#include "service/front/handlers/sessions.h"

#include <stdlib.h>
#include <string.h>

#include "service/front/handlers/authorization.h"
#include "service/front/pool.h"
#include "service/front/request.h"
#include "service/front/response.h"
#include "service/parse/fields.h"
#include "service/parse/json.h"
#include "service/parse/text.h"
#include "service/shared/allocation.h"

static constexpr int64_t MIN_LEASE_MS = 5000;
static constexpr int64_t MAX_LEASE_MS = 86'400'000;
static constexpr int64_t DEFAULT_LEASE_MS = 600'000;
static constexpr uint32_t DEFAULT_TIMEOUT_MS = 30'000;
static constexpr size_t MAX_LABEL_LENGTH = 128;
static constexpr size_t MAX_ENDED_SESSION_BYTES = 32 * MIB;

/* Each time is in milliseconds since the epoch. */
struct session {
    struct record record;
    struct record_table *table;
    struct lease *lease; /* nullptr after the session has ended */
    const char *status;
    enum language language;
    json_int_t created_at, expires_at, lease_ms, snapshot_count;
    json_int_t last_completed_at; /* 0 before the first execute */
    int last_exit_code;
};

/* A call refers to its session by id, because the record may expire before the call finishes. */
struct session_call {
    char session_id[UUID_SIZE];
    json_t *tag;
};

struct record_table *create_session_table(struct front *front)
{
    return record_table_create(front, front->config->entry_ttl_ms, MAX_ENDED_SESSION_BYTES, free);
}

static void end_session(struct session *session, const char *status)
{
    session->status = status;
    session->lease = nullptr;
    record_table_schedule_expiry(session->table, &session->record, sizeof *session);
}

static void expire_session(void *session)
{
    end_session(session, "expired");
}

/* allowed_keys ends with nullptr. */
static bool require_known_fields(struct http_exchange *exchange, const char *const *allowed_keys)
{
    for (void *iterator = json_object_iter(exchange->body); iterator;
         iterator = json_object_iter_next(exchange->body, iterator)) {
        const char *key = json_object_iter_key(iterator);
        size_t index = 0;
        while (allowed_keys[index] && strcmp(allowed_keys[index], key))
            index++;
        if (!allowed_keys[index]) {
            send_error(exchange, 400, "unknown field: %s", key);
            return false;
        }
    }
    return true;
}

static bool require_condition(struct http_exchange *exchange, bool condition, const char *message)
{
    if (!condition)
        send_error(exchange, 400, "%s", message);
    return condition;
}

/* The caller owns *grant, even on failure. *binding holds borrowed references into it. */
static bool require_grant_header(struct http_exchange *exchange, json_t **grant,
                                 struct lease_binding *binding)
{
    const char *header = get_request_header(exchange, "x-sandbox-grant");
    bool has_duplicate_keys = false;

    *grant = header ? grant_decode_header(header, &has_duplicate_keys) : nullptr;
    return require_valid_grant(exchange, *grant, has_duplicate_keys, binding);
}

/* The header is optional. If present, its grant must name the session's task and tenant. */
static bool require_matching_grant(struct http_exchange *exchange, const struct session *session)
{
    json_auto_t *grant = nullptr;
    struct lease_binding claimed;

    return !get_request_header(exchange, "x-sandbox-grant") ||
           (require_grant_header(exchange, &grant, &claimed) &&
            require_matching_binding(exchange, session->lease, claimed));
}

static struct session *require_session(struct http_exchange *exchange)
{
    struct session *session = record_table_find(exchange->front->sessions, exchange->path_id);

    if (!session)
        send_error(exchange, 404, "session not found");
    return session;
}

static struct session *require_active_session(struct http_exchange *exchange)
{
    struct session *session = require_session(exchange);

    if (!session || session->lease)
        return session;
    AUTO_FREE char *message = format_string("session %s", session->status);
    send_coded_error(exchange, 400, "SESSION_EXPIRED", message);
    return nullptr;
}

/* Returns a new JSON string, or nullptr if the header is absent. */
static json_t *copy_header_to_json(const struct http_exchange *exchange, const char *name)
{
    const char *value = get_request_header(exchange, name);

    return value ? bytes_to_json(value, strlen(value), SIZE_MAX) : nullptr;
}

/* A label is optional, so nullptr is valid. */
static bool is_valid_label(const json_t *value)
{
    size_t length = count_utf16_units(json_string_value(value), json_string_length(value));

    return !value || (length >= 1 && length <= MAX_LABEL_LENGTH);
}

static json_t *build_session_json(const struct session *session)
{
    return json_pack("{ss ss sI sI sI}", "sessionId", session->record.id, "status", session->status,
                     "createdAt", session->created_at, "expiresAt", session->expires_at, "leaseMs",
                     session->lease_ms);
}

static void create_session(struct http_exchange *exchange, struct lease *lease)
{
    struct session *session = allocate_zeroed(sizeof *session);
    int64_t now_ms = get_epoch_ms();

    *session = (struct session){.table = exchange->front->sessions,
                                .lease = lease,
                                .status = "active",
                                .language = lease->record.language,
                                .created_at = now_ms,
                                .expires_at = now_ms + lease->idle_timeout_ms,
                                .lease_ms = lease->idle_timeout_ms};
    uuid_generate(session->record.id, exchange->front->config->instance);
    record_table_add(session->table, &session->record);
    lease->session = session;
    lease->on_expired = expire_session;
    send_json(exchange, 200, build_session_json(session));
}

void handle_session_create(struct http_exchange *exchange)
{
    const json_t *lease_ms = json_get_member(exchange->body, "leaseMs");
    json_auto_t *lang = copy_header_to_json(exchange, "x-sandbox-kernel-lang");
    json_auto_t *grant = nullptr;
    int language = json_find_choice(lang, LANGUAGE_NAMES);
    struct lease_request request = {.exchange = exchange,
                                    .language = language,
                                    .idle_timeout_ms = DEFAULT_LEASE_MS,
                                    .on_acquired = create_session};

    if (!require_known_fields(exchange, (const char *[]){"leaseMs", nullptr}) ||
        !require_condition(
            exchange, !lease_ms || json_is_integer_in_range(lease_ms, MIN_LEASE_MS, MAX_LEASE_MS),
            "leaseMs must be an integer from 5000 to 86400000") ||
        !require_condition(exchange, language >= 0,
                           "x-sandbox-kernel-lang must be python or bash") ||
        !require_grant_header(exchange, &grant, &request.binding))
        return;
    if (lease_ms)
        request.idle_timeout_ms = (int64_t)json_number_value(lease_ms);
    lease_acquire(&request);
}

void handle_session_get(struct http_exchange *exchange)
{
    const struct session *session = require_session(exchange);

    if (!session)
        return;
    json_t *body = build_session_json(session);
    json_object_set_new(body, "snapshotCount", json_integer(session->snapshot_count));
    if (session->last_completed_at)
        json_object_set_new(body, "lastResult",
                            json_pack("{si sI}", "exitCode", session->last_exit_code, "completedAt",
                                      session->last_completed_at));
    send_json(exchange, 200, body);
}

static void enqueue_call(struct http_exchange *exchange, struct session *session,
                         enum call_kind kind, const json_t *code, uint32_t timeout_ms,
                         call_callback *callback)
{
    struct session_call *call = allocate_zeroed(sizeof *call);

    memcpy(call->session_id, session->record.id, UUID_SIZE);
    call->tag = json_incref(json_get_member(exchange->body, "tag"));
    exchange->context = call;
    session->expires_at = get_epoch_ms() + session->lease_ms;
    if (!lease_enqueue_call(session->lease, exchange, kind, code, timeout_ms, callback)) {
        json_decref(call->tag);
        free(call);
    }
}

/* Renews the call's session and returns it, or nullptr if its record has expired. Sets *body to a
 * new object with the members that every call's response has. */
static struct session *finish_call(struct http_exchange *exchange, json_t **body)
{
    AUTO_FREE struct session_call *call = exchange->context;
    struct session *session = record_table_find(exchange->front->sessions, call->session_id);

    *body = json_pack("{ss so*}", "sessionId", call->session_id, "tag", call->tag);
    if (session && session->lease)
        session->expires_at = get_epoch_ms() + session->lease_ms;
    return session;
}

/* Returns a new reference to the member key, or to "" if it is absent. */
static json_t *get_output_member(const json_t *result, const char *key)
{
    json_t *text = json_object_get(result, key);

    return text ? json_incref(text) : json_string("");
}

static void send_execute_result(void *exchange, json_t *result, const char *raw_value)
{
    int exit_code = !json_is_true(json_object_get(result, "ok"));
    json_t *body, *truncated = json_object_get(result, "truncated");
    const json_t *error = json_object_get(result, "error");
    struct session *session = finish_call(exchange, &body);

    if (json_is_equal_to_string(json_object_get(error, "code"), "sandbox-error")) {
        json_decref(body);
        send_error(exchange, 500, "%s", json_string_value(json_object_get(error, "message")));
        return;
    }
    if (session) {
        session->last_exit_code = exit_code;
        session->last_completed_at = get_epoch_ms();
    }
    if (json_is_equal_to_string(json_object_get(truncated, "field"), "value"))
        truncated = nullptr;
    json_object_update_new(body, json_pack("{so so si sb sO*}", "stdout",
                                           get_output_member(result, "stdout"), "stderr",
                                           get_output_member(result, "stderr"), "exitCode",
                                           exit_code, "timedOut", false, "truncated", truncated));
    send_json_with_raw_member(exchange, body, "value", raw_value);
}

void handle_session_execute(struct http_exchange *exchange)
{
    static const char *const allowed_keys[] = {
        "cmd", "timeoutMs", "cwd", "env", "maxStdoutBytes", "maxStderrBytes", nullptr};
    const json_t *cmd = json_get_member(exchange->body, "cmd");
    const json_t *timeout = json_get_member(exchange->body, "timeoutMs");
    const json_t *code = json_array_size(cmd) == 1 ? json_array_get(cmd, 0) : cmd;
    json_auto_t *mode = copy_header_to_json(exchange, "x-sandbox-kernel-exec");
    json_auto_t *space = copy_header_to_json(exchange, "x-sandbox-kernel-space");
    struct session *session = require_active_session(exchange);
    uint32_t timeout_ms = DEFAULT_TIMEOUT_MS;
    struct http_error error;
    enum call_kind kind;

    if (session && require_known_fields(exchange, allowed_keys) &&
        require_condition(exchange, json_string_length(code),
                          "cmd must be a string that is not empty, or an array of one") &&
        require_condition(exchange, parse_timeout(timeout, false, &timeout_ms, &error),
                          error.cause.message) &&
        require_condition(exchange, parse_exec_mode(mode, &kind),
                          "x-sandbox-kernel-exec must be single, program or auto") &&
        require_condition(exchange, is_valid_label(space),
                          "x-sandbox-kernel-space must have 1 to 128 characters") &&
        require_matching_grant(exchange, session))
        enqueue_call(exchange, session, kind, code, timeout_ms, send_execute_result);
}

static void send_snapshot_result(void *exchange, json_t *, const char *raw_value)
{
    json_t *body;
    struct session *session = finish_call(exchange, &body);
    char snapshot_id[UUID_SIZE];

    if (session)
        session->snapshot_count++;
    uuid_generate(snapshot_id, NO_INSTANCE);
    json_object_update_new(body, json_pack("{ss sI}", "snapshotId", snapshot_id, "createdAt",
                                           (json_int_t)get_epoch_ms()));
    send_json_with_raw_member(exchange, body, "state", raw_value);
}

void handle_session_snapshot(struct http_exchange *exchange)
{
    struct session *session = require_active_session(exchange);

    if (session && require_known_fields(exchange, (const char *[]){"tag", nullptr}) &&
        require_condition(exchange, is_valid_label(json_get_member(exchange->body, "tag")),
                          "tag must be a string of 1 to 128 characters"))
        enqueue_call(exchange, session, CALL_SNAPSHOT, nullptr, 0, send_snapshot_result);
}

/* A reset that fails kills the interpreter, which also clears its state. */
static void send_reset_result(void *exchange, json_t *, const char *)
{
    json_auto_t *unused_body = nullptr;

    finish_call(exchange, &unused_body);
    send_ok(exchange);
}

void handle_session_reset(struct http_exchange *exchange)
{
    struct session *session = require_active_session(exchange);

    if (!session || !require_known_fields(exchange, (const char *[]){"snapshotId", nullptr}))
        return;
    if (json_get_member(exchange->body, "snapshotId"))
        send_coded_error(exchange, 400, "MODE_NOT_SUPPORTED", "snapshots cannot be restored");
    else
        enqueue_call(exchange, session, CALL_RESET, nullptr, 0, send_reset_result);
}

void handle_session_release(struct http_exchange *exchange)
{
    struct session *session = require_session(exchange);

    if (!session || !require_known_fields(exchange, (const char *[]){nullptr}))
        return;
    struct lease *lease = session->lease;
    if (lease) {
        end_session(session, "released");
        lease_terminate(lease, LEASE_RELEASING, exchange, json_pack("{sb}", "ok", true));
    } else {
        pools_count_repeated_release(exchange->front->pools, session->language);
        send_ok(exchange);
    }
}
