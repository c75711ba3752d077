#include "service/front/bridge.h"

#include <event2/buffer.h>
#include <event2/dns.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "service/front/events.h"
#include "service/parse/canonical_json.h"
#include "service/parse/json.h"
#include "service/parse/text.h"
#include "service/shared/allocation.h"
#include "service/shared/units.h"

static constexpr size_t MAX_RESPONSE_BYTES = 8 * MIB;
static constexpr size_t MAX_RESPONSE_HEADER_BYTES = 64 * KIB;
static constexpr size_t MAX_ERROR_LENGTH = 1024;
static constexpr size_t MAX_RELAYS = 64;

struct bridge {
    struct evdns_base *dns;
    char *address; /* the host, without the brackets of an IPv6 address */
    char *host_header, *path_prefix;
    int port;
    size_t relay_count;
};

/* One request to the upstream server. */
struct relay {
    struct bridge *bridge;
    struct evhttp_connection *connection;
    struct event *timer;
    const char *upstream_name, *failure_reason;
    bridge_callback *callback; /* nullptr after it has been called */
    void *context;
};

static bool is_supported_url(const struct evhttp_uri *uri)
{
    const char *scheme = evhttp_uri_get_scheme(uri), *host = evhttp_uri_get_host(uri);

    return scheme && !strcasecmp(scheme, "http") && host && *host &&
           !evhttp_uri_get_userinfo(uri) && !evhttp_uri_get_query(uri);
}

static struct bridge *create_for_url(struct front *front, const struct evhttp_uri *uri)
{
    struct bridge *bridge = allocate_zeroed(sizeof *bridge);
    const char *host = evhttp_uri_get_host(uri), *path = evhttp_uri_get_path(uri);
    const char *address = host + (*host == '[');
    size_t path_length = strlen(path);

    while (path_length && path[path_length - 1] == '/')
        path_length--;
    bridge->port = evhttp_uri_get_port(uri) < 0 ? 80 : evhttp_uri_get_port(uri);
    bridge->address = abort_if_null(strndup(address, strcspn(address, "]")));
    bridge->host_header = format_string("%s:%d", host, bridge->port);
    bridge->path_prefix = abort_if_null(strndup(path, path_length));
    bridge->dns = abort_if_null(evdns_base_new(front->event_base, 0));
    /* If the file is missing, numeric addresses and the names in /etc/hosts still resolve. */
    (void)evdns_base_resolv_conf_parse(bridge->dns, DNS_OPTIONS_ALL, "/etc/resolv.conf");
    return bridge;
}

struct bridge *bridge_create(struct front *front, struct stockade_error *error)
{
    struct evhttp_uri *uri = evhttp_uri_parse(front->config->bridge_upstream_url);
    struct bridge *bridge = nullptr;

    if (uri && is_supported_url(uri))
        bridge = create_for_url(front, uri);
    else /* the message omits the URL, which may contain a password */
        error_set(error, "PTH_BRIDGE_URL must have the form http://host[:port][/prefix]; for TLS, "
                         "use a local proxy that adds it");
    if (uri)
        evhttp_uri_free(uri);
    return bridge;
}

void bridge_report_error(bridge_callback *callback, void *context, int status, const char *message)
{
    json_auto_t *error =
        json_pack("{so}", "error", bytes_to_json(message, strlen(message), MAX_ERROR_LENGTH));
    AUTO_FREE char *body = abort_if_null(json_dumps(error, JSON_COMPACT));

    callback(context, status, body, strlen(body));
}

/* Runs on a timeout, and also after a response, because libevent does not allow a connection to be
 * freed inside that connection's callbacks. */
EVENT_CALLBACK(finish_relay, struct relay, relay)
{
    if (relay->callback) {
        AUTO_FREE char *message =
            format_string("%s upstream failed: %s", relay->upstream_name,
                          relay->failure_reason ? relay->failure_reason : "timed out");
        bridge_report_error(relay->callback, relay->context, 502, message);
    }
    relay->bridge->relay_count--;
    evhttp_connection_free(relay->connection);
    event_free(relay->timer);
    free(relay);
}

static void handle_upstream_error(enum evhttp_request_error error, void *context)
{
    struct relay *relay = context;

    relay->failure_reason = error == EVREQ_HTTP_DATA_TOO_LONG ? "the reply is larger than 8 MiB"
                            : error == EVREQ_HTTP_TIMEOUT     ? "timed out"
                                                              : "the connection failed";
}

static void handle_upstream_response(struct evhttp_request *request, void *context)
{
    struct relay *relay = context;
    int status = request ? evhttp_request_get_response_code(request) : 0;

    if (status >= 200 && status <= 599) {
        struct evbuffer *body = evhttp_request_get_input_buffer(request);
        size_t size = evbuffer_get_length(body);
        if (size)
            relay->callback(relay->context, status, (const char *)evbuffer_pullup(body, -1), size);
        else
            relay->callback(relay->context, status, "{}", strlen("{}"));
        relay->callback = nullptr;
    } else if (!relay->failure_reason) {
        relay->failure_reason = "cannot connect";
    }
    event_active(relay->timer, EV_TIMEOUT, 0);
}

/* The upstream verifies a grant itself. A request without one is sent with the bridge's token. */
static void send_upstream_request(struct front *front, json_t *body, bool has_grant,
                                  struct relay *relay)
{
    struct bridge *bridge = front->bridge;
    int64_t timeout_ms = front->config->bridge_timeout_ms;
    struct evhttp_request *request = evhttp_request_new(handle_upstream_response, relay);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    AUTO_FREE char *path = format_string("%s/api/v1/kernel/%s", bridge->path_prefix,
                                         has_grant ? "knowledge" : "memory-bridge");
    AUTO_FREE char *text = json_serialize_canonical(body);

    evhttp_request_set_error_cb(request, handle_upstream_error);
    evhttp_add_header(headers, "Host", bridge->host_header);
    evhttp_add_header(headers, "Content-Type", "application/json");
    evhttp_add_header(headers, "Connection", "close");
    if (!has_grant) {
        AUTO_FREE char *credential = format_string("Bearer %s", front->secrets->bridge_token);
        evhttp_add_header(headers, "Authorization", credential);
    }
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    relay->connection = abort_if_null(
        evhttp_connection_base_new(front->event_base, bridge->dns, bridge->address, bridge->port));
    evhttp_connection_set_max_body_size(relay->connection, MAX_RESPONSE_BYTES);
    evhttp_connection_set_max_headers_size(relay->connection, MAX_RESPONSE_HEADER_BYTES);
    evhttp_connection_set_timeout(relay->connection, timeout_ms / 1000 + 1);
    relay->timer = evtimer_new(front->event_base, finish_relay, relay);
    schedule_event(relay->timer, timeout_ms);
    bridge->relay_count++;
    if (evhttp_make_request(relay->connection, request, EVHTTP_REQ_POST, path) < 0)
        handle_upstream_response(nullptr, relay);
}

void bridge_relay_request(struct front *front, json_t *request, bridge_callback *callback,
                          void *context)
{
    static const char *const read_operations[] = {"query", "retrieve", "get", nullptr};
    bool has_grant = json_get_member(request, "grant");

    if (json_find_choice(json_object_get(request, "op"), read_operations) < 0) {
        bridge_report_error(callback, context, 400, "op required: query|retrieve|get");
    } else if (!has_grant && !front->secrets->bridge_token) {
        front->is_degraded[DEGRADED_BRIDGE_TOKEN] = true;
        bridge_report_error(callback, context, 503,
                            "server misconfigured: PTH_MEMORY_BRIDGE_TOKEN not set");
    } else if (front->bridge->relay_count == MAX_RELAYS) {
        bridge_report_error(callback, context, 429, "too many concurrent memory requests; retry");
    } else {
        struct relay *relay = allocate_zeroed(sizeof *relay);
        *relay = (struct relay){.bridge = front->bridge,
                                .upstream_name = has_grant ? "knowledge broker" : "memory bridge",
                                .callback = callback,
                                .context = context};
        (void)json_object_del(request, "space");
        send_upstream_request(front, request, has_grant, relay);
    }
}
