#include "service/front/bridge_listener.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <stdlib.h>

#include "common/sys.h"
#include "service/front/bridge.h"
#include "service/front/events.h"
#include "service/front/job.h"
#include "service/parse/canonical_json.h"
#include "service/parse/json.h"
#include "service/shared/allocation.h"
#include "service/shared/fd_passing.h"

static constexpr size_t MAX_CONNECTIONS = 4; /* further callers wait */
static constexpr size_t MAX_REQUEST_BYTES = MIB;
static constexpr struct timeval IO_TIMEOUT = {.tv_sec = 30};

struct bridge_listener {
    struct front *front;
    int fd;
    struct event *event; /* nullptr after bridge_listener_close */
    size_t connection_count;
};

struct bridge_connection {
    struct bridge_listener *listener;
    struct bufferevent *socket;
    bool has_received_request;
};

static void close_connection(struct bufferevent *socket, void *context)
{
    struct bridge_connection *connection = context;
    struct bridge_listener *listener = connection->listener;

    bufferevent_free(socket);
    free(connection);
    listener->connection_count--;
    if (listener->event)
        schedule_event(listener->event, NO_TIMEOUT);
    else if (!listener->connection_count)
        free(listener);
}

static void write_response(void *context, int status, const char *body, size_t size)
{
    struct bridge_connection *connection = context;
    struct evbuffer *output = bufferevent_get_output(connection->socket);

    evbuffer_add_printf(output, "%03d\n", status);
    evbuffer_add(output, body, size);
}

/* The end of the input completes a request. Any other event closes the connection. */
static void handle_socket_event(struct bufferevent *socket, short events, void *context)
{
    struct evbuffer *input = bufferevent_get_input(socket);
    size_t size = evbuffer_get_length(input);
    struct json_limits limits = {REQUEST_JSON_LIMITS.max_depth, MAX_CANONICAL_VALUES};
    struct bridge_connection *connection = context;
    struct http_error error;

    if (connection->has_received_request || !(events & BEV_EVENT_EOF) || !size) {
        close_connection(socket, connection);
        return;
    }
    connection->has_received_request = true;
    /* The connection is closed when the response has been written. */
    bufferevent_setcb(socket, nullptr, close_connection, handle_socket_event, connection);
    json_auto_t *request =
        json_parse((const char *)evbuffer_pullup(input, -1), size, limits, nullptr, &error);
    if (request)
        bridge_relay_request(connection->listener->front, request, write_response, connection);
    else
        bridge_report_error(write_response, connection, error.status, error.cause.message);
}

static void check_request_size(struct bufferevent *socket, void *connection)
{
    if (evbuffer_get_length(bufferevent_get_input(socket)) > MAX_REQUEST_BYTES)
        close_connection(socket, connection);
}

EVENT_CALLBACK(accept_connection, struct bridge_listener, listener)
{
    AUTO_CLOSE int workload_fd = -1;
    int front_fd;
    char byte;
    ssize_t size = recv(listener->fd, &byte, 1, 0);

    if (size == 0 || (size < 0 && errno != EAGAIN))
        return;
    job_create_socket_pair(SOCK_STREAM, &front_fd, &workload_fd);
    if (size > 0 && send_with_fds(listener->fd, "c", 1, &workload_fd, 1, MSG_DONTWAIT)) {
        struct bridge_connection *connection = allocate_zeroed(sizeof *connection);
        struct bufferevent *socket =
            bufferevent_socket_new(listener->front->event_base, front_fd, BEV_OPT_CLOSE_ON_FREE);
        *connection = (struct bridge_connection){.listener = listener, .socket = socket};
        bufferevent_setcb(socket, check_request_size, nullptr, handle_socket_event, connection);
        bufferevent_set_timeouts(socket, &IO_TIMEOUT, &IO_TIMEOUT);
        bufferevent_enable(socket, EV_READ);
        listener->connection_count++;
    } else {
        sys_close(&front_fd);
    }
    if (listener->connection_count < MAX_CONNECTIONS)
        schedule_event(listener->event, NO_TIMEOUT);
}

struct bridge_listener *bridge_listener_open(struct front *front, int *workload_fd)
{
    struct bridge_listener *listener = allocate_zeroed(sizeof *listener);

    listener->front = front;
    job_create_socket_pair(SOCK_SEQPACKET, &listener->fd, workload_fd);
    if (listener->fd >= 0) {
        listener->event =
            event_new(front->event_base, listener->fd, EV_READ, accept_connection, listener);
        schedule_event(listener->event, NO_TIMEOUT);
    }
    return listener;
}

void bridge_listener_close(struct bridge_listener *listener)
{
    free_event(&listener->event);
    sys_close(&listener->fd);
    if (!listener->connection_count)
        free(listener);
}
