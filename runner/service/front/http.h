/* HTTP connections and their limits, on top of libevent's HTTP server. */
#pragma once

#include <event2/http.h>
#include <jansson.h>

#include "service/front/state.h"

/* One request and its response. A function of response.h must finish it exactly once, even if the
 * client has disconnected. */
struct http_exchange {
    struct front *front;
    struct http_connection *connection; /* nullptr after the client has disconnected */
    struct evhttp_request *request;     /* nullptr after the client has disconnected */
    const char *route_pattern;          /* logged instead of the path, which may contain an id */
    int64_t start_ms;
    bool uses_error_codes; /* errors have the format of /sessions */

    /* These are valid only until the route's handler returns. */
    json_t *body;
    bool has_duplicate_keys;
    const char *path_id; /* the {id} of route_pattern */

    /* A handler may set these. */
    void (*on_disconnect)(void *context);
    void (*on_writable)(void *context); /* called after each server-sent event has been sent */
    void *context;
};

typedef void request_handler(struct http_exchange *exchange);

[[nodiscard]] struct http_server *http_server_create(struct front *front, int listener_fd,
                                                     request_handler *handle_request,
                                                     struct stockade_error *error);
void http_server_stop_listening(struct http_server *server);

/* Whether the limit on the data buffered for all connections allows a message of message_size. */
bool http_server_can_buffer(const struct http_server *server, size_t message_size);

/* Logs the exchange and frees it. For response.c. */
void http_exchange_finish(struct http_exchange *exchange, int status);

/* Closes the exchange's connection, which calls on_disconnect. */
void http_exchange_disconnect(struct http_exchange *exchange);
