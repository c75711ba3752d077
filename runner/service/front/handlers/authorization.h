/* The checks on grants that /kernel and /sessions share. If a check fails, it sends the error
 * response and returns false. */
#pragma once

#include "service/front/http.h"
#include "service/front/pool.h"

[[nodiscard]] bool require_grant_secret(struct http_exchange *exchange);

/* Requires the grant secret. On success, *binding holds borrowed references into grant. */
[[nodiscard]] bool require_valid_grant(struct http_exchange *exchange, json_t *grant,
                                       bool has_duplicate_keys, struct lease_binding *binding);

/* Each member of claimed must be nullptr or equal to that of lease. */
[[nodiscard]] bool require_matching_binding(struct http_exchange *exchange,
                                            const struct lease *lease,
                                            struct lease_binding claimed);
