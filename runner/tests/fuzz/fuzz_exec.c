/* Any body of POST /exec either fails with status 400 or yields NUL-terminated strings. */
#include "service/parse/exec_request.h"
#include "service/parse/json.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct http_error error = {};
    struct exec_request request = {};
    json_auto_t *body = json_parse((const char *)data, size, REQUEST_JSON_LIMITS, nullptr, &error);

    if (body && exec_request_parse(body, &request, &error)) {
        size_t string_count = 0;
        for (size_t i = 0; i < request.strings_size; i++)
            string_count += request.strings[i] == '\0';
        REQUIRE(request.argument_count > 0 && string_count > request.argument_count);
        REQUIRE(request.strings[request.strings_size - 1] == '\0');
    } else {
        REQUIRE(error.status == 400);
    }
    free(request.strings);
    return 0;
}
