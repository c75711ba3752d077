/* HTTP responses. A function that has a json_t parameter takes ownership of that reference. */
#pragma once

#include "service/front/http.h"
#include "service/shared/http_error.h"

void add_response_header(struct http_exchange *exchange, const char *name, const char *value);

/* Each of the following functions finishes the exchange and frees it. */

void send_json_text(struct http_exchange *exchange, int status, const char *text, size_t size);
void send_json(struct http_exchange *exchange, int status, json_t *value);

/* Sends 200 with {"ok":true}. */
void send_ok(struct http_exchange *exchange);

/* Sends 200 with object, which is not empty, and the additional member key. raw_value is valid JSON
 * text, or nullptr to omit the member. */
void send_json_with_raw_member(struct http_exchange *exchange, json_t *object, const char *key,
                               const char *raw_value);

/* code is sent only if exchange->uses_error_codes. The other two functions derive it from status.
 */
void send_coded_error(struct http_exchange *exchange, int status, const char *code,
                      const char *message);
void send_http_error(struct http_exchange *exchange, const struct http_error *error);
[[gnu::format(printf, 3, 4)]]
void send_error(struct http_exchange *exchange, int status, const char *format, ...);

/* Server-sent events. Only end_event_stream finishes the exchange. */
void start_event_stream(struct http_exchange *exchange);
void send_stream_event(struct http_exchange *exchange, const char *name, json_t *payload);
void end_event_stream(struct http_exchange *exchange);
