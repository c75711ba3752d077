/* The execution grant: a JSON object, signed by the platform, that authorizes a lease. */
#pragma once

#include <jansson.h>

#include "service/shared/http_error.h"

/* The task and the tenant to which a lease belongs. Both are JSON strings. */
struct lease_binding {
    json_t *task_id, *tenant_id;
};

/* On success, *binding holds borrowed references into grant. Fails with status 401.
 * has_duplicate_keys is what json_parse reported for the text that contained grant. */
[[nodiscard]] bool grant_verify(json_t *grant, bool has_duplicate_keys, const char *secret,
                                int64_t now_ms, struct lease_binding *binding,
                                struct http_error *error);

/* Decodes a header value that is JSON in base64url. Returns nullptr if it is malformed. */
[[nodiscard]] json_t *grant_decode_header(const char *header, bool *has_duplicate_keys);
