/* Any line of batch input yields either a job, or one line of valid JSON with an error message. */
#include "cli/batch/request.h"
#include "cli/result.h"
#include "common/error.h"
#include "tests/fuzz/fuzz.h"

/* buffer already contains the start of the result object, through the id. */
static void check_error_result(struct text_buffer *buffer, const struct stockade_error *error)
{
    struct stockade_result result;

    set_error_result(&result, error);
    append_text(buffer, ",");
    append_result_members(buffer, &result);
    append_text(buffer, "}");
    json_auto_t *decoded =
        json_loadb(buffer->bytes, buffer->length, JSON_REJECT_DUPLICATES, nullptr);
    REQUIRE(decoded && !memchr(buffer->bytes, '\n', buffer->length));
    REQUIRE(json_string_length(json_object_get(decoded, "error")) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stockade_error error = {};
    struct text_buffer buffer = {};
    struct job job;

    job_init(&job);
    json_auto_t *request = request_decode((const char *)data, size, &error);
    append_text(&buffer, "{\"id\":");
    if (request_append_id(request, &buffer, &error) && request &&
        request_apply_to_job(request, &job, &error))
        REQUIRE(!error_is_set(&error) && job_get_request(&job)->argv[0]);
    else
        check_error_result(&buffer, &error);
    job_free(&job);
    return 0;
}
