#include "service/front/handlers/memory_bridge.h"

#include "service/front/bridge.h"
#include "service/front/response.h"

static void forward_response(void *exchange, int status, const char *body, size_t size)
{
    send_json_text(exchange, status, body, size);
}

void handle_memory_bridge(struct http_exchange *exchange)
{
    bridge_relay_request(exchange->front, exchange->body, forward_response, exchange);
}
