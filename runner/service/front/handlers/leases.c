#include "service/front/handlers/leases.h"

#include <math.h>
#include <string.h>

#include "service/front/handlers/authorization.h"
#include "service/front/pool.h"
#include "service/front/response.h"
#include "service/parse/canonical_json.h"
#include "service/parse/fields.h"
#include "service/parse/json.h"
#include "service/parse/timestamp.h"
#include "service/shared/allocation.h"

static constexpr uint32_t DEFAULT_TIMEOUT_MS = 300'000;
static constexpr int LEASE_GENERATION = 1; /* constant, because a lease's id is never reused */
static constexpr size_t MAX_SPACE_LENGTH = 32;

/* Sends 400 with "invalid <field>: <value>". */
static void send_invalid_field(struct http_exchange *exchange, const char *field, json_t *value)
{
    const char *string = json_get_c_string(value);
    AUTO_FREE char *text = nullptr;

    if (!value)
        text = duplicate_string("(missing)");
    else if (json_is_array(value) || json_is_object(value))
        text = duplicate_string("(not a string)");
    else
        text = string ? duplicate_string(string) : json_serialize_canonical(value);
    send_error(exchange, 400, "invalid %s: %s", field, text);
}

static void send_new_lease(struct http_exchange *exchange, struct lease *lease)
{
    AUTO_FREE char *expires_at = timestamp_format(get_epoch_ms() + lease->idle_timeout_ms);

    lease_register(lease);
    send_json(exchange, 200,
              json_pack("{s{ss si ss}}", "lease", "id", lease->record.base.id, "generation",
                        LEASE_GENERATION, "expiresAt", expires_at));
}

void handle_lease_acquire(struct http_exchange *exchange)
{
    json_t *lang = json_get_member(exchange->body, "lang");
    int language = json_find_choice(lang, LANGUAGE_NAMES);
    struct lease_request request = {.exchange = exchange,
                                    .language = language,
                                    .idle_timeout_ms = exchange->front->config->entry_ttl_ms,
                                    .on_acquired = send_new_lease};

    if (!require_grant_secret(exchange)) /* the protocol checks this before lang */
        return;
    if (language < 0)
        send_invalid_field(exchange, "lang", lang);
    else if (require_valid_grant(exchange, json_get_member(exchange->body, "grant"),
                                 exchange->has_duplicate_keys, &request.binding))
        lease_acquire(&request);
}

static bool has_lease_field(const json_t *body)
{
    const json_t *lease = json_object_get(body, "lease");

    return json_string_length(json_object_get(lease, "id")) &&
           json_is_integer_in_range(json_object_get(lease, "generation"), 1, INFINITY);
}

/* Returns the lease that the body names, if the bit (1 << its state) is set in allowed_states.
 * Otherwise sends 400 and returns nullptr. */
static struct lease_record *require_lease(struct http_exchange *exchange, unsigned allowed_states)
{
    const json_t *lease = json_object_get(exchange->body, "lease");
    const char *id = json_get_string_member(lease, "id");
    struct pools *pools = exchange->front->pools;

    if (!has_lease_field(exchange->body)) {
        send_error(exchange, 400, "lease required");
        return nullptr;
    }
    struct lease_record *record = id ? pools_find_lease(pools, id) : nullptr;
    if (record && allowed_states & 1U << record->state &&
        json_number_value(json_object_get(lease, "generation")) == LEASE_GENERATION)
        return record;
    pools_count_stale_lease(pools, record);
    if (record && (record->state == LEASE_ACTIVE || record->state == LEASE_CANCELLING))
        send_error(exchange, 400, "stale lease: generation mismatch or lease no longer active");
    else
        send_error(exchange, 400, "stale lease: unknown lease id");
    return nullptr;
}

static struct lease *require_active_lease(struct http_exchange *exchange)
{
    return (struct lease *)require_lease(exchange, 1U << LEASE_ACTIVE);
}

static bool is_valid_space(const json_t *space)
{
    size_t length = json_string_length(space);

    return !space ||
           (length && length <= MAX_SPACE_LENGTH &&
            strspn(json_string_value(space), "abcdefghijklmnopqrstuvwxyz0123456789-") == length);
}

static void send_execute_result(void *exchange, json_t *result, const char *raw_value)
{
    send_json_with_raw_member(exchange, json_incref(result), "value", raw_value);
}

/* The protocol specifies the order of the first three checks. */
static void execute_code(struct http_exchange *exchange, struct lease *lease)
{
    const json_t *body = exchange->body;
    json_t *space = json_get_member(body, "space"), *mode = json_get_member(body, "exec");
    struct lease_binding claimed = {json_get_member(body, "taskId"),
                                    json_get_member(body, "tenantId")};
    uint32_t timeout_ms = DEFAULT_TIMEOUT_MS;
    struct http_error error;
    enum call_kind kind;

    if (json_object_get(body, "env"))
        send_error(exchange, 400, "env injection rejected");
    else if (!is_valid_space(space))
        send_invalid_field(exchange, "space", space);
    else if (!require_matching_binding(exchange, lease, claimed))
        return;
    else if (!parse_exec_mode(mode, &kind) && lease->record.language != LANGUAGE_BASH)
        send_invalid_field(exchange, "exec", mode);
    else if (!parse_timeout(json_get_member(body, "timeoutMs"), true, &timeout_ms, &error))
        send_http_error(exchange, &error);
    else
        lease_enqueue_call(lease, exchange, kind, json_get_member(body, "code"), timeout_ms,
                           send_execute_result);
}

void handle_lease_execute(struct http_exchange *exchange)
{
    const json_t *body = exchange->body;

    if (!has_lease_field(body) || !json_is_string(json_object_get(body, "code"))) {
        send_error(exchange, 400, "%s",
                   json_object_get(body, "kernelId") ? "kernelId retired: lease required"
                                                     : "lease and code required");
        return;
    }
    struct lease *lease = require_active_lease(exchange);
    if (lease)
        execute_code(exchange, lease);
}

/* A reset that fails kills the interpreter, which also clears its state. */
static void send_reset_result(void *exchange, json_t *, const char *)
{
    send_ok(exchange);
}

void handle_lease_reset(struct http_exchange *exchange)
{
    struct lease *lease = require_active_lease(exchange);

    if (lease)
        lease_enqueue_call(lease, exchange, CALL_RESET, nullptr, 0, send_reset_result);
}

static void send_snapshot_result(void *exchange, json_t *, const char *raw_value)
{
    send_json_text(exchange, 200, raw_value, strlen(raw_value));
}

void handle_lease_snapshot(struct http_exchange *exchange)
{
    struct lease *lease = require_active_lease(exchange);

    if (lease)
        lease_enqueue_call(lease, exchange, CALL_SNAPSHOT, nullptr, 0, send_snapshot_result);
}

void handle_lease_cancel(struct http_exchange *exchange)
{
    struct lease_record *record =
        require_lease(exchange, 1U << LEASE_ACTIVE | 1U << LEASE_CANCELLING);

    if (record)
        lease_terminate((struct lease *)record, LEASE_CANCELLING, exchange,
                        json_pack("{sb ss}", "ok", true, "state", "disposed"));
}

void handle_lease_release(struct http_exchange *exchange)
{
    struct lease_record *record = require_lease(exchange, ~(1U << LEASE_CANCELLING));

    if (!record)
        return;
    if (record->state != LEASE_ACTIVE)
        pools_count_repeated_release(exchange->front->pools, record->language);
    if (record->state == LEASE_RELEASED)
        send_ok(exchange);
    else
        lease_terminate((struct lease *)record, LEASE_RELEASING, exchange,
                        json_pack("{sb}", "ok", true));
}
