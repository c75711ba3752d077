#include "service/front/request.h"

#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <string.h>

#include "service/parse/json.h"

const char *get_request_header(const struct http_exchange *exchange, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(exchange->request), name);
}

bool has_ambiguous_framing(const struct http_exchange *exchange)
{
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(exchange->request);
    const char *encoding = get_request_header(exchange, "Transfer-Encoding");
    int framing_header_count = 0;

    for (const struct evkeyval *header = TAILQ_FIRST(headers); header;
         header = TAILQ_NEXT(header, next))
        framing_header_count += !strcasecmp(header->key, "Content-Length") ||
                                !strcasecmp(header->key, "Transfer-Encoding");
    return framing_header_count > 1 || (encoding && strcasecmp(encoding, "chunked"));
}

static bool is_json_content_type(const char *content_type)
{
    static const char expected[] = "application/json";

    return strcspn(content_type, "; \t") == strlen(expected) &&
           !strncasecmp(content_type, expected, strlen(expected));
}

json_t *parse_request_body(struct http_exchange *exchange, struct http_error *error)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(exchange->request);
    const char *content_type = get_request_header(exchange, "Content-Type");
    size_t size = evbuffer_get_length(input);

    if (!size)
        return json_object();
    if (content_type && !is_json_content_type(content_type)) {
        http_error_set(error, 415, "unsupported content type: send Content-Type: application/json");
        return nullptr;
    }
    const char *text = (const char *)evbuffer_pullup(input, -1);
    size_t bom_size = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    json_auto_t *body = json_parse(text + bom_size, size - bom_size, REQUEST_JSON_LIMITS,
                                   &exchange->has_duplicate_keys, error);
    evbuffer_drain(input, size);
    if (body && !json_is_object(body))
        http_error_set(error, 400, "the body must be a JSON object");
    return json_is_object(body) ? json_incref(body) : nullptr;
}
