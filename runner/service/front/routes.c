#include "service/front/routes.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "common/macros.h"
#include "common/path.h"
#include "service/front/handlers/compiled.h"
#include "service/front/handlers/debug.h"
#include "service/front/handlers/exec.h"
#include "service/front/handlers/leases.h"
#include "service/front/handlers/memory_bridge.h"
#include "service/front/handlers/sessions.h"
#include "service/front/handlers/status.h"
#include "service/front/request.h"
#include "service/front/response.h"
#include "service/shared/allocation.h"
#include "service/shared/uuid.h"

enum route_flag {
    NEEDS_SECRET = 1 << 0, /* requires SANDBOX_SHARED_SECRET */
    STARTS_WORK = 1 << 1,  /* is rejected during a drain */
};

/* One more than a UUID needs, so that a longer id is still invalid after truncation. */
static constexpr size_t PATH_ID_SIZE = UUID_SIZE + 1;

static const struct route {
    const char *pattern;
    unsigned flags;
    request_handler *handle;
} ROUTES[] = {
    {"POST /exec", NEEDS_SECRET | STARTS_WORK, handle_exec_start},
    {"GET /exec/{id}", NEEDS_SECRET, handle_exec_get},
    {"GET /exec/{id}/stream", NEEDS_SECRET, handle_exec_stream},
    {"POST /exec/{id}/cancel", NEEDS_SECRET, handle_exec_cancel},

    {"GET /health", 0, handle_health},
    {"GET /ready", 0, handle_ready},
    {"GET /capabilities", NEEDS_SECRET, handle_capabilities},
    {"GET /kernel/status", NEEDS_SECRET, handle_status},

    /* The credential is a grant for the first of these routes, and a lease for the others. */
    {"POST /kernel/acquire", STARTS_WORK, handle_lease_acquire},
    {"POST /kernel/execute", STARTS_WORK, handle_lease_execute},
    {"POST /kernel/reset", STARTS_WORK, handle_lease_reset},
    {"POST /kernel/snapshot", 0, handle_lease_snapshot},
    {"POST /kernel/cancel", 0, handle_lease_cancel},
    {"POST /kernel/release", 0, handle_lease_release},

    {"POST /sessions", NEEDS_SECRET | STARTS_WORK, handle_session_create},
    {"GET /sessions/{id}", NEEDS_SECRET, handle_session_get},
    {"POST /sessions/{id}/execute", NEEDS_SECRET | STARTS_WORK, handle_session_execute},
    {"POST /sessions/{id}/snapshot", NEEDS_SECRET, handle_session_snapshot},
    {"POST /sessions/{id}/reset", NEEDS_SECRET | STARTS_WORK, handle_session_reset},
    {"POST /sessions/{id}/release", NEEDS_SECRET, handle_session_release},

    {"POST /kernel/compiled", NEEDS_SECRET | STARTS_WORK, handle_compiled},
    {"POST /kernel/memory-bridge", NEEDS_SECRET, handle_memory_bridge},

    {"POST /kernel/debug/attach", NEEDS_SECRET | STARTS_WORK, handle_debug_attach},
    {"POST /kernel/debug/breakpoint", NEEDS_SECRET, handle_debug_breakpoint},
    {"POST /kernel/debug/continue", NEEDS_SECRET | STARTS_WORK, handle_debug_continue},
    {"POST /kernel/debug/step", NEEDS_SECRET | STARTS_WORK, handle_debug_step},
    {"POST /kernel/debug/stack", NEEDS_SECRET, handle_debug_stack},
    {"POST /kernel/debug/variables", NEEDS_SECRET, handle_debug_variables},
    {"POST /kernel/debug/evaluate", NEEDS_SECRET, handle_debug_evaluate},
    {"POST /kernel/debug/snapshot", NEEDS_SECRET, handle_debug_snapshot},
    {"POST /kernel/debug/detach", NEEDS_SECRET, handle_debug_detach},
    {"GET /kernel/debug/sessions", NEEDS_SECRET, handle_debug_list},
};

/* request_line is "METHOD /path". The component that matches {id} is copied to path_id. */
static bool match_pattern(const char *pattern, const char *request_line, char path_id[PATH_ID_SIZE])
{
    size_t prefix_length = strcspn(pattern, "{");

    if (!pattern[prefix_length])
        return !strcmp(pattern, request_line);
    if (strncmp(pattern, request_line, prefix_length))
        return false;
    const char *id = request_line + prefix_length;
    size_t id_length = strcspn(id, "/");
    (void)snprintf(path_id, PATH_ID_SIZE, "%.*s", (int)id_length, id);
    return id_length && !strcmp(pattern + prefix_length + strlen("{id}"), id + id_length);
}

static const struct route *find_route(struct http_exchange *exchange, char path_id[PATH_ID_SIZE])
{
    enum evhttp_cmd_type method = evhttp_request_get_command(exchange->request);
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(exchange->request);
    const char *path = uri ? evhttp_uri_get_path(uri) : nullptr;

    if (!path || (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_POST)) {
        /* libevent leaves the body of some methods unread, and would parse it as a request. */
        add_response_header(exchange, "Connection", "close");
        return nullptr;
    }
    exchange->uses_error_codes = path_is_within(path, "/sessions");
    AUTO_FREE char *request_line =
        format_string("%s %s", method == EVHTTP_REQ_GET ? "GET" : "POST", path);
    for (size_t i = 0; i < ARRAY_SIZE(ROUTES); i++)
        if (match_pattern(ROUTES[i].pattern, request_line, path_id))
            return &ROUTES[i];
    return nullptr;
}

/* Compares digests in constant time, so that the timing does not reveal even the secret's length.
 */
static bool is_equal_to_secret(const char *token, const char *secret)
{
    unsigned char token_digest[crypto_generichash_BYTES], secret_digest[sizeof token_digest];

    crypto_generichash(token_digest, sizeof token_digest, (const unsigned char *)token,
                       strlen(token), nullptr, 0);
    crypto_generichash(secret_digest, sizeof secret_digest, (const unsigned char *)secret,
                       strlen(secret), nullptr, 0);
    return sodium_memcmp(token_digest, secret_digest, sizeof token_digest) == 0;
}

/* The protocol accepts the secret with or without the "Bearer " prefix. */
static bool is_authorized(const struct http_exchange *exchange)
{
    static const char prefix[] = "Bearer ";
    const char *header = get_request_header(exchange, "Authorization");
    const char *secret = exchange->front->secrets->shared_secret;

    return header && ((!strncasecmp(header, prefix, strlen(prefix)) &&
                       is_equal_to_secret(header + strlen(prefix), secret)) ||
                      is_equal_to_secret(header, secret));
}

static void call_handler(struct http_exchange *exchange, const struct route *route)
{
    struct http_error error;
    json_auto_t *body = parse_request_body(exchange, &error);

    exchange->body = body;
    if (body)
        route->handle(exchange);
    else
        send_http_error(exchange, &error);
}

void dispatch_request(struct http_exchange *exchange)
{
    struct front *front = exchange->front;
    char path_id[PATH_ID_SIZE] = "";
    const struct route *route = find_route(exchange, path_id);

    if (route)
        exchange->route_pattern = route->pattern;
    if (has_ambiguous_framing(exchange)) {
        add_response_header(exchange, "Connection", "close");
        send_error(exchange, 400, "the length of the request is ambiguous");
    } else if (!route) {
        send_error(exchange, 404, "route not found");
    } else if (route->flags & NEEDS_SECRET && !front->secrets->shared_secret) {
        front->is_degraded[DEGRADED_SHARED_SECRET] = true;
        send_coded_error(exchange, 503, "SERVER_MISCONFIGURED",
                         "server misconfigured: SANDBOX_SHARED_SECRET not set");
    } else if (route->flags & NEEDS_SECRET && !is_authorized(exchange)) {
        send_error(exchange, 401, "unauthorized");
    } else if (route->flags & STARTS_WORK && front->is_draining) {
        send_error(exchange, 503, "the service is shutting down");
    } else {
        exchange->path_id = path_id;
        call_handler(exchange, route);
    }
}
