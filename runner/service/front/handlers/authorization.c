#include "service/front/handlers/authorization.h"

#include "service/front/response.h"
#include "service/shared/units.h"

bool require_grant_secret(struct http_exchange *exchange)
{
    if (exchange->front->secrets->grant_secret)
        return true;
    send_coded_error(exchange, 503, "SERVER_MISCONFIGURED",
                     "server misconfigured: execution grant verifier not configured");
    return false;
}

bool require_valid_grant(struct http_exchange *exchange, json_t *grant, bool has_duplicate_keys,
                         struct lease_binding *binding)
{
    struct http_error error;

    if (!require_grant_secret(exchange))
        return false;
    if (grant_verify(grant, has_duplicate_keys, exchange->front->secrets->grant_secret,
                     get_epoch_ms(), binding, &error))
        return true;
    send_http_error(exchange, &error);
    return false;
}

bool require_matching_binding(struct http_exchange *exchange, const struct lease *lease,
                              struct lease_binding claimed)
{
    bool is_same_task = !claimed.task_id || json_equal(claimed.task_id, lease->binding.task_id);
    bool is_same_tenant =
        !claimed.tenant_id || json_equal(claimed.tenant_id, lease->binding.tenant_id);

    if (is_same_task && is_same_tenant)
        return true;
    send_error(exchange, 403, "lease %s binding mismatch", is_same_task ? "tenant" : "task");
    return false;
}
