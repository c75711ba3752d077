/* The memory bridge: relays read-only requests to the platform's memory store, PTH_BRIDGE_URL. */
#pragma once

#include <jansson.h>

#include "service/front/state.h"

/* Reads the resolver's configuration files, so it must precede confine_front. Returns nullptr if
 * the URL is invalid. */
[[nodiscard]] struct bridge *bridge_create(struct front *front, struct stockade_error *error);

/* body is the upstream's response, or an error object of the bridge itself. */
typedef void bridge_callback(void *context, int status, const char *body, size_t size);

/* Calls callback exactly once, possibly before it returns. May remove "space" from request. */
void bridge_relay_request(struct front *front, json_t *request, bridge_callback *callback,
                          void *context);

/* Calls callback with the body {"error": message}. */
void bridge_report_error(bridge_callback *callback, void *context, int status, const char *message);
