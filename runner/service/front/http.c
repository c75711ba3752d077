/* libevent 2.1 has no callback for a new connection, no deadline for a whole request, and sends its
 * own errors as HTML, so this file monitors each connection's buffers to supply what is missing.
 * libmicrohttpd has that callback but needs all the other workarounds, and it writes its HTML
 * errors directly to the socket, where they cannot be replaced with the JSON that the protocol
 * requires.
 */
#include "service/front/http.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/arithmetic.h"
#include "common/sys.h"
#include "service/front/events.h"
#include "service/shared/allocation.h"
#include "service/shared/broker_protocol.h"

static constexpr size_t MAX_HEADER_BYTES = 64 * KIB;
static constexpr size_t MAX_REQUEST_BYTES = 2 * MAX_BODY_BYTES; /* includes chunk framing */
static constexpr size_t MAX_BUFFERED_BYTES = 256 * MIB;         /* for all connections together */
static constexpr size_t SMALL_MESSAGE_BYTES = 64 * KIB;         /* exempt from MAX_BUFFERED_BYTES */
static constexpr size_t MAX_LINGERING_SOCKETS = 256;
static constexpr int64_t LINGER_TIMEOUT_MS = 2000;
static constexpr int64_t KEEP_ALIVE_TIMEOUT_MS = 75'000;
static constexpr struct timeval WRITE_TIMEOUT = {.tv_sec = 30};

enum connection_state {
    CONNECTION_WAITING,  /* for a complete request */
    CONNECTION_ACTIVE,   /* from a complete request until its response has been sent */
    CONNECTION_REJECTED, /* it is about to be closed */
};

struct http_connection {
    struct http_server *server;
    struct bufferevent *socket;
    struct evhttp_connection *evhttp;
    int fd;
    enum connection_state state;
    struct event *close_timer, *disconnect_monitor;
    struct http_exchange *exchange;
    size_t received_bytes; /* of the incomplete request */
    TAILQ_ENTRY(http_connection) link;
};

struct http_server {
    struct front *front;
    struct evhttp *evhttp;
    struct evhttp_bound_socket *listener;
    request_handler *handle_request;
    struct http_connection **connections_by_fd;
    size_t fd_capacity;
    size_t connection_count, max_connections; /* rejected connections do not count */
    size_t buffered_bytes, lingering_count;
    TAILQ_HEAD(, http_connection) waiting_connections; /* the longest wait is first */
};

/* Closing a socket that has unread input sends a TCP reset, which can make the client discard the
 * response. A duplicate of a rejected connection's socket therefore stays open to discard input. */
struct lingering_socket {
    struct http_server *server;
    int fd;
    int64_t deadline_ms;
    struct event *event;
};

EVENT_CALLBACK(discard_input, struct lingering_socket, lingering)
{
    ssize_t size = recv(lingering->fd, nullptr, MIB, MSG_DONTWAIT | MSG_TRUNC);

    if (size > 0 && get_monotonic_ms() < lingering->deadline_ms)
        return;
    lingering->server->lingering_count--;
    event_free(lingering->event);
    sys_close(&lingering->fd);
    free(lingering);
}

static void start_lingering_close(struct http_server *server, int socket_fd)
{
    if (server->lingering_count == MAX_LINGERING_SOCKETS)
        return;
    int fd = fcntl(socket_fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return;
    struct lingering_socket *lingering = allocate_zeroed(sizeof *lingering);
    *lingering = (struct lingering_socket){.server = server,
                                           .fd = fd,
                                           .deadline_ms = get_monotonic_ms() + LINGER_TIMEOUT_MS,
                                           .event = event_new(server->front->event_base, fd,
                                                              EV_READ | EV_PERSIST, discard_input,
                                                              lingering)};
    schedule_event(lingering->event, LINGER_TIMEOUT_MS);
    server->lingering_count++;
}

/* Sends an error on a connection that is not active. The close is deferred, so this is safe inside
 * any libevent callback. message must need no JSON escaping. */
static void reject_connection(struct http_connection *connection, int status, const char *message)
{
    if (connection->state == CONNECTION_REJECTED)
        return;
    connection->state = CONNECTION_REJECTED;
    TAILQ_REMOVE(&connection->server->waiting_connections, connection, link);
    connection->server->connection_count--;
    AUTO_FREE char *body = format_string("{\"error\":\"%s\"}", message);
    AUTO_FREE char *response =
        format_string("HTTP/1.1 %d Refused\r\nContent-Type: application/json\r\n"
                      "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                      status, strlen(body), body);
    if (send(connection->fd, response, strlen(response), MSG_DONTWAIT | MSG_NOSIGNAL) > 0 &&
        shutdown(connection->fd, SHUT_WR) == 0)
        start_lingering_close(connection->server, connection->fd);
    event_active(connection->close_timer, EV_TIMEOUT, 0);
}

static void reset_received_bytes(struct http_connection *connection)
{
    connection->server->buffered_bytes -= connection->received_bytes;
    connection->received_bytes = 0;
}

bool http_server_can_buffer(const struct http_server *server, size_t message_size)
{
    return message_size <= SMALL_MESSAGE_BYTES || server->buffered_bytes <= MAX_BUFFERED_BYTES;
}

static void monitor_input(struct evbuffer *, const struct evbuffer_cb_info *change, void *context)
{
    struct http_connection *connection = context;
    struct http_server *server = connection->server;

    if (!change->n_added || connection->state != CONNECTION_WAITING)
        return;
    if (!connection->received_bytes)
        schedule_event(connection->close_timer, server->front->config->request_timeout_ms);
    connection->received_bytes += change->n_added;
    server->buffered_bytes += change->n_added;
    if (connection->received_bytes > MAX_REQUEST_BYTES)
        reject_connection(connection, 413, "request too large");
    else if (!http_server_can_buffer(server, connection->received_bytes))
        reject_connection(connection, 503, "too much request data in flight; retry");
}

static void monitor_output(struct evbuffer *output, const struct evbuffer_cb_info *change,
                           void *context)
{
    constexpr size_t status_offset = sizeof "HTTP/1.1 " - 1;
    constexpr size_t prefix_size = status_offset + 3;
    struct http_connection *connection = context;
    struct evbuffer_iovec first_chunk;

    connection->server->buffered_bytes += change->n_added - change->n_deleted;
    if (!change->n_added || connection->state == CONNECTION_ACTIVE)
        return;
    /* Outside an exchange, libevent writes only "100 Continue" or an error page to replace. */
    const char *status = "400";
    if (evbuffer_peek(output, prefix_size, nullptr, &first_chunk, 1) > 0 &&
        first_chunk.iov_len >= prefix_size)
        status = (const char *)first_chunk.iov_base + status_offset;
    if (!memcmp(status, "413", 3))
        reject_connection(connection, 413, "request too large: the body limit is 6 MiB");
    else if (memcmp(status, "100", 3))
        reject_connection(connection, 400, "malformed HTTP request");
}

static void wait_for_request(struct http_connection *connection, int64_t timeout_ms)
{
    connection->state = CONNECTION_WAITING;
    TAILQ_INSERT_TAIL(&connection->server->waiting_connections, connection, link);
    schedule_event(connection->close_timer, timeout_ms);
}

static void handle_close(struct evhttp_connection *, void *context)
{
    struct http_connection *connection = context;
    struct http_exchange *exchange = connection->exchange;
    struct evbuffer *output = bufferevent_get_output(connection->socket);
    struct http_server *server = connection->server;

    evbuffer_remove_cb(bufferevent_get_input(connection->socket), monitor_input, connection);
    evbuffer_remove_cb(output, monitor_output, connection);
    server->buffered_bytes -= evbuffer_get_length(output);
    reset_received_bytes(connection);
    if (connection->state == CONNECTION_WAITING)
        TAILQ_REMOVE(&server->waiting_connections, connection, link);
    server->front->active_work_count -= connection->state == CONNECTION_ACTIVE;
    server->connection_count -= connection->state != CONNECTION_REJECTED;
    server->connections_by_fd[connection->fd] = nullptr;
    event_free(connection->close_timer);
    event_free(connection->disconnect_monitor);
    free(connection);
    if (!exchange)
        return;
    /* libevent does not free a request that it has detached from its connection. */
    if (!evhttp_request_get_connection(exchange->request))
        evhttp_request_free(exchange->request);
    exchange->connection = nullptr;
    exchange->request = nullptr;
    if (exchange->on_disconnect)
        exchange->on_disconnect(exchange->context);
}

EVENT_CALLBACK(close_connection, struct http_connection, connection)
{
    if (connection->received_bytes)
        reject_connection(connection, 400, "the request did not arrive in time");
    evhttp_connection_free(connection->evhttp);
}

/* libevent does not read while a request is being served, so it would not detect a disconnect. */
EVENT_CALLBACK(check_for_disconnect, struct http_connection, connection)
{
    char byte;
    ssize_t size = recv(connection->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);

    if (size < 0 && errno == EAGAIN)
        schedule_event(connection->disconnect_monitor, NO_TIMEOUT);
    else if (size <= 0)
        evhttp_connection_free(connection->evhttp);
}

static void index_connection(struct http_server *server, struct http_connection *connection)
{
    if ((size_t)connection->fd >= server->fd_capacity) {
        size_t capacity = 2 * ((size_t)connection->fd + 1);
        server->connections_by_fd =
            abort_if_null(reallocarray(server->connections_by_fd, capacity, sizeof(void *)));
        while (server->fd_capacity < capacity)
            server->connections_by_fd[server->fd_capacity++] = nullptr;
    }
    server->connections_by_fd[connection->fd] = connection;
}

/* Runs after libevent has initialized the connection, and before it reads from it. */
EVENT_CALLBACK(register_connection, struct http_connection, connection)
{
    struct http_server *server = connection->server;
    struct event_base *base = server->front->event_base;
    void *evhttp_connection = nullptr;

    /* libevent exposes the evhttp_connection only as the context of the socket's callbacks. */
    bufferevent_getcb(connection->socket, nullptr, nullptr, nullptr, &evhttp_connection);
    if (bufferevent_decref(connection->socket)) { /* libevent has closed the connection already */
        free(connection);
        return;
    }
    connection->evhttp = evhttp_connection;
    connection->fd = bufferevent_getfd(connection->socket);
    connection->close_timer = evtimer_new(base, close_connection, connection);
    connection->disconnect_monitor =
        event_new(base, connection->fd, EV_READ, check_for_disconnect, connection);
    index_connection(server, connection);
    evhttp_connection_set_closecb(connection->evhttp, handle_close, connection);
    bufferevent_set_timeouts(connection->socket, nullptr, &WRITE_TIMEOUT);
    evbuffer_add_cb(bufferevent_get_input(connection->socket), monitor_input, connection);
    evbuffer_add_cb(bufferevent_get_output(connection->socket), monitor_output, connection);
    wait_for_request(connection, server->front->config->request_timeout_ms);
    /* Evicting the longest-waiting connection keeps idle clients from locking out new ones. */
    if (++server->connection_count > server->max_connections)
        reject_connection(TAILQ_FIRST(&server->waiting_connections), 503,
                          "too many connections; retry");
}

/* libevent calls this for each accepted socket, before the connection exists. */
static struct bufferevent *create_connection_socket(struct event_base *base, void *server)
{
    struct http_connection *connection = allocate_zeroed(sizeof *connection);

    connection->server = server;
    connection->socket = abort_if_null(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_incref(connection->socket);
    if (event_base_once(base, -1, EV_TIMEOUT, register_connection, connection, nullptr) < 0)
        abort();
    return connection->socket;
}

static void handle_response_sent(struct evhttp_request *, void *context)
{
    struct http_connection *connection = context;
    struct front *front = connection->server->front;
    bool has_pipelined_request = evbuffer_get_length(bufferevent_get_input(connection->socket)) > 0;

    front->active_work_count--;
    wait_for_request(connection, has_pipelined_request ? front->config->request_timeout_ms
                                                       : KEEP_ALIVE_TIMEOUT_MS);
}

static void start_exchange(struct evhttp_request *request, void *context)
{
    struct http_server *server = context;
    struct bufferevent *socket =
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    struct http_connection *connection =
        abort_if_null(server->connections_by_fd[bufferevent_getfd(socket)]);

    bufferevent_disable(socket, EV_READ);
    if (connection->state == CONNECTION_REJECTED)
        return;
    connection->state = CONNECTION_ACTIVE;
    server->front->active_work_count++;
    TAILQ_REMOVE(&server->waiting_connections, connection, link);
    reset_received_bytes(connection);
    event_del(connection->close_timer);
    evhttp_request_set_on_complete_cb(request, handle_response_sent, connection);
    connection->exchange = allocate_zeroed(sizeof *connection->exchange);
    *connection->exchange = (struct http_exchange){.front = server->front,
                                                   .connection = connection,
                                                   .request = request,
                                                   .route_pattern = "(no route)",
                                                   .start_ms = get_monotonic_ms()};
    server->handle_request(connection->exchange);
    if (connection->exchange)
        schedule_event(connection->disconnect_monitor, NO_TIMEOUT);
}

void http_exchange_finish(struct http_exchange *exchange, int status)
{
    stockade_log(&exchange->front->config->log,
                 status == 500 ? STOCKADE_LOG_WARN : STOCKADE_LOG_DEBUG, "%s %d %" PRId64 " ms%s",
                 exchange->route_pattern, status, get_monotonic_ms() - exchange->start_ms,
                 exchange->connection ? "" : " (the client disconnected)");
    if (exchange->connection) {
        event_del(exchange->connection->disconnect_monitor);
        exchange->connection->exchange = nullptr;
    }
    free(exchange);
}

void http_exchange_disconnect(struct http_exchange *exchange)
{
    evhttp_connection_free(exchange->connection->evhttp);
}

struct http_server *http_server_create(struct front *front, int listener_fd,
                                       request_handler *handle_request,
                                       struct stockade_error *error)
{
    struct http_server *server = allocate_zeroed(sizeof *server);
    struct rlimit file_limit;

    *server = (struct http_server){
        .front = front, .evhttp = evhttp_new(front->event_base), .handle_request = handle_request};
    TAILQ_INIT(&server->waiting_connections);
    evhttp_set_bevcb(server->evhttp, create_connection_socket, server);
    evhttp_set_gencb(server->evhttp, start_exchange, server);
    evhttp_set_max_body_size(server->evhttp, MAX_BODY_BYTES);
    evhttp_set_max_headers_size(server->evhttp, MAX_HEADER_BYTES);
    evhttp_set_allowed_methods(server->evhttp, UINT16_MAX);
    server->listener = evhttp_accept_socket_with_handle(server->evhttp, listener_fd);
    if (!server->listener || getrlimit(RLIMIT_NOFILE, &file_limit) < 0) {
        error_set_errno(error, "cannot accept connections");
        free(server);
        return nullptr;
    }
    /* Three quarters of the descriptors are reserved for the pipes and sockets of jobs. */
    server->max_connections = min_u64(front->config->max_connections, file_limit.rlim_cur / 4);
    return server;
}

void http_server_stop_listening(struct http_server *server)
{
    evhttp_del_accept_socket(server->evhttp, server->listener);
}
