#include "service/parse/grant.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "common/macros.h"
#include "service/parse/canonical_json.h"
#include "service/parse/json.h"
#include "service/parse/timestamp.h"
#include "service/shared/allocation.h"

static bool has_string(const json_t *object, const char *key)
{
    return json_is_string(json_object_get(object, key));
}

static bool has_nonblank_string(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_string(value) &&
           strspn(json_string_value(value), " \t\n\v\f\r") < json_string_length(value);
}

/* The protocol specifies the order and the messages of these checks. */
static bool check_schema(const json_t *grant, struct http_error *error)
{
    static const char *const required_keys[] = {"grantId",  "nonce",      "language",
                                                "issuedAt", "deadlineAt", "signature"};
    const json_t *lease = json_object_get(grant, "lease"), *scope = json_object_get(grant, "scope");
    const json_t *workspace = json_object_get(grant, "workspace");

    if (!json_is_object(grant))
        return http_error_set(error, 401, "grant required");
    for (size_t i = 0; i < ARRAY_SIZE(required_keys); i++)
        if (!has_nonblank_string(grant, required_keys[i]))
            return http_error_set(error, 401, "grant %s missing", required_keys[i]);
    if (!has_string(lease, "taskId") || !has_string(lease, "leaseId") ||
        !json_is_integer_in_range(json_object_get(lease, "generation"), 1, INFINITY))
        return http_error_set(error, 401, "grant lease invalid");
    if (!has_nonblank_string(scope, "tenantId") || !has_string(scope, "principalId"))
        return http_error_set(error, 401, "grant scope invalid");
    if (!has_string(workspace, "tenantId") || !has_string(workspace, "workspaceId"))
        return http_error_set(error, 401, "grant workspace invalid");
    return json_is_string_array(json_object_get(grant, "capabilities")) ||
           http_error_set(error, 401, "grant capabilities invalid");
}

static size_t count_values(json_t *value)
{
    size_t count = 1;

    for (size_t i = 0; i < json_array_size(value); i++)
        count += count_values(json_array_get(value, i));
    for (void *iterator = json_object_iter(value); iterator;
         iterator = json_object_iter_next(value, iterator))
        count += count_values(json_object_iter_value(iterator));
    return count;
}

static bool has_valid_signature(json_t *grant, const char *secret)
{
    static const char *const signed_keys[] = {"capabilities", "deadlineAt", "grantId",
                                              "issuedAt",     "language",   "lease",
                                              "nonce",        "scope",      "workspace"};
    const json_t *signature = json_object_get(grant, "signature");
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    char expected[2 * sizeof mac + 1];
    crypto_auth_hmacsha256_state state;
    json_auto_t *payload = json_object();

    for (size_t i = 0; i < ARRAY_SIZE(signed_keys); i++)
        if (json_object_set(payload, signed_keys[i], json_object_get(grant, signed_keys[i])) < 0)
            return false;
    AUTO_FREE char *canonical = json_serialize_canonical(payload);
    crypto_auth_hmacsha256_init(&state, (const unsigned char *)secret, strlen(secret));
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)canonical, strlen(canonical));
    crypto_auth_hmacsha256_final(&state, mac);
    sodium_bin2hex(expected, sizeof expected, mac, sizeof mac);
    return json_string_length(signature) == 2 * sizeof mac &&
           sodium_memcmp(json_string_value(signature), expected, 2 * sizeof mac) == 0;
}

bool grant_verify(json_t *grant, bool has_duplicate_keys, const char *secret, int64_t now_ms,
                  struct lease_binding *binding, struct http_error *error)
{
    int64_t issued_at_ms, deadline_ms;

    if (!check_schema(grant, error))
        return false;
    if (count_values(grant) > MAX_CANONICAL_VALUES)
        return http_error_set(error, 401, "grant contains more than %zu values",
                              MAX_CANONICAL_VALUES);
    if (has_duplicate_keys || !has_valid_signature(grant, secret))
        return http_error_set(error, 401, "grant signature invalid");
    if (!timestamp_parse(json_get_string_member(grant, "issuedAt"), &issued_at_ms))
        return http_error_set(error, 401, "grant issuedAt invalid");
    if (!timestamp_parse(json_get_string_member(grant, "deadlineAt"), &deadline_ms))
        return http_error_set(error, 401, "grant deadlineAt invalid");
    if (issued_at_ms > now_ms)
        return http_error_set(error, 401, "grant issued in the future");
    if (deadline_ms <= now_ms)
        return http_error_set(error, 401, "grant expired");
    binding->task_id = json_object_get(json_object_get(grant, "lease"), "taskId");
    binding->tenant_id = json_object_get(json_object_get(grant, "scope"), "tenantId");
    return json_equal(binding->tenant_id,
                      json_object_get(json_object_get(grant, "workspace"), "tenantId")) ||
           http_error_set(error, 401, "grant tenant/workspace mismatch");
}

json_t *grant_decode_header(const char *header, bool *has_duplicate_keys)
{
    size_t length = strlen(header), decoded_size;
    AUTO_FREE unsigned char *decoded = allocate_zeroed(length + 1);
    struct http_error ignored_error;

    while (length && header[length - 1] == '=')
        length--;
    if (sodium_base642bin(decoded, length, header, length, nullptr, &decoded_size, nullptr,
                          sodium_base64_VARIANT_URLSAFE_NO_PADDING) < 0)
        return nullptr;
    return json_parse((const char *)decoded, decoded_size, REQUEST_JSON_LIMITS, has_duplicate_keys,
                      &ignored_error);
}
