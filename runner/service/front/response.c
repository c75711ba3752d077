#include "service/front/response.h"

#include <event2/buffer.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/parse/text.h"
#include "service/shared/allocation.h"

/* Larger than a stockade_error, because the error of /kernel/debug/attach quotes the compiler. */
static constexpr size_t MAX_ERROR_MESSAGE_SIZE = 1024;

void add_response_header(struct http_exchange *exchange, const char *name, const char *value)
{
    if (exchange->request &&
        evhttp_add_header(evhttp_request_get_output_headers(exchange->request), name, value) < 0)
        abort();
}

void send_json_text(struct http_exchange *exchange, int status, const char *text, size_t size)
{
    struct evhttp_request *request = exchange->request;

    if (request && !http_server_can_buffer(exchange->front->http_server, size)) {
        send_error(exchange, 503, "too much reply data in flight; retry");
        return;
    }
    add_response_header(exchange, "Content-Type", "application/json; charset=utf-8");
    if (status == 429)
        add_response_header(exchange, "Retry-After", "1");
    http_exchange_finish(exchange, status);
    if (!request)
        return;
    if (status != HTTP_NOCONTENT && status != HTTP_NOTMODIFIED &&
        evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), text, size);
    evhttp_send_reply(request, status, nullptr, nullptr);
}

static char *serialize_and_release(json_t *value)
{
    char *text = abort_if_null(json_dumps(value, JSON_COMPACT));

    json_decref(value);
    return text;
}

void send_json(struct http_exchange *exchange, int status, json_t *value)
{
    AUTO_FREE char *text = serialize_and_release(value);

    send_json_text(exchange, status, text, strlen(text));
}

void send_ok(struct http_exchange *exchange)
{
    send_json(exchange, 200, json_pack("{sb}", "ok", true));
}

void send_json_with_raw_member(struct http_exchange *exchange, json_t *object, const char *key,
                               const char *raw_value)
{
    if (!raw_value) {
        send_json(exchange, 200, object);
        return;
    }
    AUTO_FREE char *object_text = serialize_and_release(object);
    AUTO_FREE char *text =
        format_string("%.*s,\"%s\":%s}", (int)strlen(object_text) - 1, object_text, key, raw_value);
    send_json_text(exchange, 200, text, strlen(text));
}

void send_coded_error(struct http_exchange *exchange, int status, const char *code,
                      const char *message)
{
    json_t *error = bytes_to_json(message, strlen(message), SIZE_MAX);

    if (exchange->uses_error_codes)
        error = json_pack("{ss so}", "code", code, "message", error);
    send_json(exchange, status, json_pack("{so}", "error", error));
}

static const char *get_default_error_code(int status)
{
    switch (status) {
    case 401:
    case 403:
        return "UNAUTHORIZED";
    case 404:
        return "NOT_FOUND";
    case 429:
    case 503:
        return "BACKEND_UNAVAILABLE";
    default:
        return status < 500 ? "INVALID_REQUEST" : "INTERNAL_ERROR";
    }
}

void send_error(struct http_exchange *exchange, int status, const char *format, ...)
{
    char message[MAX_ERROR_MESSAGE_SIZE] = "";
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    send_coded_error(exchange, status, get_default_error_code(status), message);
}

void send_http_error(struct http_exchange *exchange, const struct http_error *error)
{
    send_error(exchange, error->status, "%s", error->cause.message);
}

void start_event_stream(struct http_exchange *exchange)
{
    add_response_header(exchange, "Content-Type", "text/event-stream");
    add_response_header(exchange, "Cache-Control", "no-cache");
    add_response_header(exchange, "Connection", "keep-alive");
    add_response_header(exchange, "X-Accel-Buffering", "no");
    evhttp_send_reply_start(exchange->request, 200, nullptr);
}

static void handle_chunk_sent(struct evhttp_connection *, void *context)
{
    struct http_exchange *exchange = context;

    exchange->on_writable(exchange->context);
}

void send_stream_event(struct http_exchange *exchange, const char *name, json_t *payload)
{
    AUTO_FREE char *data = serialize_and_release(payload);
    struct evbuffer *frame = evbuffer_new();

    evbuffer_add_printf(frame, "event: %s\ndata: %s\n\n", name, data);
    evhttp_send_reply_chunk_with_cb(exchange->request, frame, handle_chunk_sent, exchange);
    evbuffer_free(frame);
}

void end_event_stream(struct http_exchange *exchange)
{
    struct evhttp_request *request = exchange->request;

    http_exchange_finish(exchange, 200);
    if (request)
        evhttp_send_reply_end(request);
}
