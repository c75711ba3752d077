/* The headers and the body of an HTTP request. */
#pragma once

#include "service/front/http.h"
#include "service/shared/http_error.h"

/* Returns nullptr if the header is absent. */
const char *get_request_header(const struct http_exchange *exchange, const char *name);

/* Whether a proxy could disagree with libevent about where the request ends. */
bool has_ambiguous_framing(const struct http_exchange *exchange);

/* Returns the body as a JSON object, which is empty for an empty body, or nullptr on failure. Sets
 * exchange->has_duplicate_keys. */
[[nodiscard]] json_t *parse_request_body(struct http_exchange *exchange, struct http_error *error);
