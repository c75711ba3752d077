/* Makes one HTTP/1.1 request for each run, on one persistent connection for each worker. The
 * driver's argument is a port on 127.0.0.1. A worker's only argument is its complete request. */
#include "checked.h"
#include "driver.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static constexpr size_t MAX_RESPONSE_BYTES = 64 * 1024;

struct client {
    int epoll_fd;
    char response[MAX_RESPONSE_BYTES + 1];
    size_t response_size;
};

static void http_open_session(struct session *session)
{
    require_arguments(session->driver_arguments, 1);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port =
                                      htons((uint16_t)parse_number(session->driver_arguments[0])),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct client *client = session->driver_state = allocate_array(1, sizeof(*client));
    if ((client->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        err(1, "epoll_create1");
    for (size_t i = 0; i < session->worker_count; i++) {
        struct worker *worker = &session->workers[i];
        struct epoll_event event = {.events = EPOLLIN, .data.ptr = worker};
        require_arguments(worker->arguments, 1);
        worker->socket_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (worker->socket_fd < 0 ||
            setsockopt(worker->socket_fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
            connect(worker->socket_fd, (struct sockaddr *)&address, sizeof(address)) ||
            epoll_ctl(client->epoll_fd, EPOLL_CTL_ADD, worker->socket_fd, &event))
            err(1, "cannot connect to port %s", session->driver_arguments[0]);
    }
}

static void http_start_run(struct session *, struct worker *worker)
{
    size_t size = strlen(worker->arguments[0]);
    if (send(worker->socket_fd, worker->arguments[0], size, MSG_NOSIGNAL) != (ssize_t)size)
        err(1, "cannot send a request");
}

static void receive_chunk(struct client *client, const struct worker *worker)
{
    if (client->response_size == MAX_RESPONSE_BYTES)
        errx(1, "a response is longer than %zu bytes", MAX_RESPONSE_BYTES);
    ssize_t read_bytes = read(worker->socket_fd, client->response + client->response_size,
                              MAX_RESPONSE_BYTES - client->response_size);
    if (read_bytes <= 0)
        errx(1, "the server closed the connection");
    client->response_size += (size_t)read_bytes;
    client->response[client->response_size] = '\0';
}

static struct worker *http_finish_run(struct session *session)
{
    static const char HEADER_END[] = "\r\n\r\n", LENGTH_HEADER[] = "\r\nContent-Length:";
    struct client *client = session->driver_state;
    struct epoll_event event;
    if (epoll_wait(client->epoll_fd, &event, 1, -1) != 1)
        err(1, "epoll_wait");
    struct worker *worker = event.data.ptr;
    const char *body;
    client->response_size = 0;
    do
        receive_chunk(client, worker);
    while (!(body = strstr(client->response, HEADER_END)));
    body += strlen(HEADER_END);

    const char *length_header = strcasestr(client->response, LENGTH_HEADER);
    if (!length_header || length_header > body)
        errx(1, "a response has no Content-Length: %s", client->response);
    size_t size = strtoul(length_header + strlen(LENGTH_HEADER), nullptr, 10);
    while ((size_t)(client->response + client->response_size - body) < size)
        receive_chunk(client, worker);
    worker->status = (int)strtol(client->response + strlen("HTTP/1.1"), nullptr, 10);
    if (!(worker->inline_report = strdup(body)))
        err(1, "strdup");
    return worker;
}

static void http_close_session(struct session *session)
{
    free(session->driver_state);
}

const struct driver http_driver = {"http", http_open_session, http_start_run, http_finish_run,
                                   http_close_session};
