#include "service/front/handlers/compiled.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "common/macros.h"
#include "service/front/capture.h"
#include "service/front/job.h"
#include "service/front/response.h"
#include "service/parse/fields.h"
#include "service/parse/json.h"
#include "service/shared/allocation.h"
#include "service/shared/file_io.h"

static constexpr size_t MAX_OUTPUT_LENGTH = 65536;
static constexpr size_t MAX_MESSAGE_LENGTH = 2000;
static constexpr size_t MAX_DIAGNOSTICS_LENGTH = 4000;

/* "Compilation failed:". The protocol specifies this text. */
static const char COMPILE_ERROR_PREFIX[] = "编译失败：";

struct compilation {
    struct http_exchange *exchange;
    struct job *job;
    bool is_build_only;
    struct capture streams[STREAM_COUNT], diagnostics;
};

static json_t *build_compile_error_json(struct compilation *compilation,
                                        const struct job_report *report)
{
    struct text *diagnostics = &compilation->diagnostics.text;
    enum stockade_verdict verdict = report->result.verdict;

    if (verdict != STOCKADE_RUNTIME_ERROR || !diagnostics->size) {
        AUTO_FREE char *cause =
            format_string("the compiler %s (%s)",
                          verdict == STOCKADE_WALL_TIME_LIMIT ? "timed out" : "was stopped",
                          stockade_verdict_name(verdict));
        text_append(diagnostics, cause, strlen(cause));
    }
    json_auto_t *excerpt = bytes_to_json(diagnostics->bytes, diagnostics->size, MAX_MESSAGE_LENGTH);
    json_t *body = json_pack("{sb s{so} sI}", "ok", false, "error", "message",
                             json_sprintf("%s%s", COMPILE_ERROR_PREFIX, json_string_value(excerpt)),
                             "durationMs", (json_int_t)report->build.duration_ms);
    json_object_update_new(body, compilation->is_build_only
                                     ? json_pack("{sn ss so}", "value", "stdout", "", "stderr",
                                                 text_to_json(diagnostics))
                                     : json_pack("{ss}", "language", "c"));
    return body;
}

static json_t *build_run_json(const struct compilation *compilation,
                              const struct stockade_result *result)
{
    const struct text *stdout_text = &compilation->streams[STREAM_STDOUT].text;
    const struct text *stderr_text = &compilation->streams[STREAM_STDERR].text;
    int truncated_stream = find_truncated_stream(compilation->streams);
    bool succeeded = result->verdict == STOCKADE_OK;
    json_t *error = nullptr, *truncated = nullptr;

    if (!succeeded)
        error = json_pack(
            "{so}", "message",
            stderr_text->size
                ? bytes_to_json(stderr_text->bytes, stderr_text->size, MAX_MESSAGE_LENGTH)
                : json_sprintf("exit code %d", result->exit_code ? result->exit_code : -1));
    if (truncated_stream >= 0) {
        /* The program was killed, so the protocol reports the kept length twice. */
        size_t length = compilation->streams[truncated_stream].text.length;
        truncated = build_truncation_json(STREAM_NAMES[truncated_stream], length, length);
    }
    return json_pack("{sb so so so* sI ss so*}", "ok", succeeded, "stdout",
                     text_to_json(stdout_text), "stderr", text_to_json(stderr_text), "error", error,
                     "durationMs", (json_int_t)(result->wall_time_us / US_PER_MS), "language", "c",
                     "truncated", truncated);
}

static json_t *build_response_json(struct compilation *compilation, const struct job_report *report)
{
    const char *start_error = job_get_start_error(report);

    if (start_error) {
        AUTO_FREE char *message = format_string("compiled kernel error: %s", start_error);
        return json_pack("{sb s{so} si}", "ok", false, "error", "message",
                         bytes_to_json(message, strlen(message), SIZE_MAX), "durationMs", 0);
    }
    if (!report->build.succeeded)
        return build_compile_error_json(compilation, report);
    if (!compilation->is_build_only)
        return build_run_json(compilation, &report->result);
    return json_pack("{sb s{ss} ss ss sI}", "ok", true, "value", "binaryRef",
                     report->build.cache_key, "stdout", "", "stderr", "", "durationMs",
                     (json_int_t)report->build.duration_ms);
}

static void finish_compilation(void *context, const struct job_report *report)
{
    AUTO_FREE struct compilation *compilation = context;
    struct front *front = compilation->exchange->front;
    struct capture *captures[] = {&compilation->streams[STREAM_STDOUT],
                                  &compilation->streams[STREAM_STDERR], &compilation->diagnostics};

    front->compilations.active_count--;
    front->is_degraded[DEGRADED_COMPILE_CONCURRENCY] = false;
    if (report->build.succeeded) {
        front->compilations.cache_hit_count += report->build.was_cached;
        front->compilations.cache_miss_count += !report->build.was_cached;
        front->compilations.total_ms += report->build.duration_ms;
    }
    for (size_t i = 0; i < ARRAY_SIZE(captures); i++)
        capture_stop(captures[i]);
    send_json(compilation->exchange, 200, build_response_json(compilation, report));
    for (size_t i = 0; i < ARRAY_SIZE(captures); i++)
        capture_free(captures[i]);
}

static void cancel_compilation(void *context)
{
    const struct compilation *compilation = context;

    job_cancel(compilation->job);
}

static void enforce_output_limit(void *context)
{
    const struct compilation *compilation = context;

    if (find_truncated_stream(compilation->streams) >= 0)
        job_cancel(compilation->job);
}

static void start_compilation(struct http_exchange *exchange, const struct broker_request *request,
                              const json_t *code)
{
    struct compilation *compilation = allocate_zeroed(sizeof *compilation);
    struct front *front = exchange->front;
    int fds[COMPILED_FD_COUNT];

    fds[COMPILED_FD_SOURCE] = create_memory_file(json_string_value(code), json_string_length(code));
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        fds[COMPILED_FD_STDOUT + stream] =
            capture_open(&compilation->streams[stream], front, MAX_OUTPUT_LENGTH,
                         enforce_output_limit, compilation);
    fds[COMPILED_FD_DIAGNOSTICS] =
        capture_open(&compilation->diagnostics, front, MAX_DIAGNOSTICS_LENGTH, nullptr, nullptr);
    front->compilations.active_count++;
    compilation->exchange = exchange;
    compilation->is_build_only = request->build_only;
    compilation->job =
        job_start(front, request, fds, COMPILED_FD_COUNT, finish_compilation, compilation);
    exchange->on_disconnect = cancel_compilation;
    exchange->context = compilation;
}

void handle_compiled(struct http_exchange *exchange)
{
    struct front *front = exchange->front;
    const struct config *config = front->config;
    const json_t *body = exchange->body, *code = json_get_member(body, "code");
    bool is_saturated = front->compilations.active_count >= config->compile_concurrency;
    struct broker_request request = {
        .kind = JOB_COMPILED,
        .timeout_ms = min_u64(config->compile_timeout_ms, MAX_TIMEOUT_MS),
        .compiler = parse_compiler(json_get_member(body, "cc")),
        .build_only = json_is_true(json_get_member(body, "buildOnly"))};
    struct http_error error;

    front->is_degraded[DEGRADED_COMPILE_CONCURRENCY] = is_saturated;
    if (is_saturated)
        send_error(exchange, 503, "compiled concurrency limit (%" PRId64 ") reached — retry",
                   config->compile_concurrency);
    else if (!json_string_length(code))
        send_error(exchange, 400, "code required");
    else if (!parse_timeout(json_get_member(body, "timeoutMs"), true, &request.timeout_ms, &error))
        send_http_error(exchange, &error);
    else
        start_compilation(exchange, &request, code);
}
