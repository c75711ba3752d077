/* Only the seed has a valid signature, so any accepted grant must have the seed's task and tenant.
 */
#include "service/parse/grant.h"
#include "service/parse/json.h"
#include "service/parse/timestamp.h"
#include "service/shared/allocation.h"
#include "tests/fuzz/fuzz.h"

static const char SECRET[] = "stockade-test-secret-0123456789";
static constexpr int64_t NOW_MS = 1'800'000'000'000;

/* Takes ownership of grant. */
static void check_verification(json_t *grant, bool has_duplicate_keys)
{
    struct http_error error = {};
    struct lease_binding binding;

    if (grant_verify(grant, has_duplicate_keys, SECRET, NOW_MS, &binding, &error)) {
        REQUIRE(json_is_equal_to_string(binding.tenant_id, "acme"));
        REQUIRE(json_is_equal_to_string(binding.task_id, "task-1"));
    } else {
        REQUIRE(error.status == 401 && !strstr(error.cause.message, SECRET));
    }
    json_decref(grant);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = abort_if_null(strndup((const char *)data, size));
    struct http_error error;
    bool has_duplicate_keys = false;
    int64_t epoch_ms = 0;

    json_t *grant =
        json_parse((const char *)data, size, REQUEST_JSON_LIMITS, &has_duplicate_keys, &error);
    check_verification(grant, has_duplicate_keys);
    grant = grant_decode_header(text, &has_duplicate_keys);
    check_verification(grant, has_duplicate_keys);
    /* A mutated date fails the signature check before it is parsed, so the parser is called here.
     */
    (void)timestamp_parse(text, &epoch_ms);
    return 0;
}
