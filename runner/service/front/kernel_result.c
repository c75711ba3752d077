#include "service/front/kernel_result.h"

#include <stdlib.h>
#include <string.h>

#include "service/parse/json.h"
#include "service/shared/allocation.h"

/* The protocol lists a longer value in "truncated", although it is returned in full. */
static constexpr size_t LONG_VALUE_LENGTH = 8192;
static constexpr size_t MAX_MESSAGE_LENGTH = 65536;
static constexpr struct json_limits VALUE_LIMITS = {.max_depth = 1024, .max_values = 1'000'000};

static const char EMPTY_SNAPSHOT[] = "{\"variables\":[],\"functions\":[],\"oversized\":[]}";

/* code may be nullptr. */
static void set_error(json_t *result, const char *message, const char *code)
{
    json_object_set_new(result, "ok", json_false());
    json_object_set_new(result, "error",
                        json_pack("{so ss*}", "message",
                                  bytes_to_json(message, strlen(message), MAX_MESSAGE_LENGTH),
                                  "code", code));
}

static void set_protocol_error(json_t *result, const char *cause)
{
    AUTO_FREE char *message = format_string("kernel protocol error: %s", cause);

    set_error(result, message, nullptr);
}

static void set_exit_status(json_t *result, long exit_status)
{
    if (exit_status == 0)
        return;
    AUTO_FREE char *message = format_string("exit code %ld", exit_status);
    AUTO_FREE char *code = format_string("exit-%ld", exit_status);
    set_error(result, message, code);
}

static void set_output(json_t *result, const struct call_outcome *outcome)
{
    int truncated_stream = find_truncated_stream(outcome->streams);

    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        struct text trimmed = outcome->streams[stream].text;
        while (outcome->language == LANGUAGE_BASH && !text_is_truncated(&trimmed) && trimmed.size &&
               trimmed.bytes[trimmed.size - 1] == '\n')
            trimmed.size--;
        json_object_set_new(result, STREAM_NAMES[stream], text_to_json(&trimmed));
    }
    if (truncated_stream >= 0) {
        const struct text *text = &outcome->streams[truncated_stream].text;
        json_object_set_new(result, "truncated",
                            build_truncation_json(STREAM_NAMES[truncated_stream],
                                                  text->input_length, text->length));
    }
}

/* The reply is inserted verbatim into a response, so it must be exactly one JSON value. Returns it,
 * or sets an error in result and returns nullptr. */
static const char *validate_value(json_t *result, const struct call_outcome *outcome)
{
    struct http_error error;
    json_auto_t *value =
        json_parse(outcome->reply, outcome->reply_size, VALUE_LIMITS, nullptr, &error);
    size_t length = count_utf16_units(outcome->reply, outcome->reply_size);

    if (!value || strlen(outcome->reply) != outcome->reply_size) {
        set_protocol_error(result, value ? "the JSON contains a NUL" : error.cause.message);
        return nullptr;
    }
    if (length > LONG_VALUE_LENGTH && !json_object_get(result, "truncated"))
        json_object_set_new(result, "truncated",
                            build_truncation_json("value", length, LONG_VALUE_LENGTH));
    return outcome->reply;
}

/* Returns the raw value, or nullptr. */
static const char *apply_reply(json_t *result, const struct call_outcome *outcome)
{
    set_output(result, outcome);
    if (outcome->language == LANGUAGE_BASH && outcome->reply_kind == REPLY_EXIT_STATUS)
        set_exit_status(result, strtol(outcome->reply, nullptr, 10));
    else if (outcome->reply_kind == REPLY_ERROR)
        set_error(result, outcome->reply, nullptr);
    else if (outcome->reply_kind != REPLY_VALUE)
        set_protocol_error(result, "the interpreter's reply has an unknown kind");
    else if (outcome->reply_size)
        return validate_value(result, outcome);
    return nullptr;
}

/* The protocol specifies the messages. If the sandbox killed the interpreter, the error's code is
 * the verdict. */
static void apply_interpreter_exit(json_t *result, const struct call_outcome *outcome)
{
    enum stockade_verdict verdict =
        outcome->sandbox_result ? outcome->sandbox_result->verdict : STOCKADE_OK;
    bool was_aborted = outcome->status == CALL_ABORTED;
    bool was_killed = verdict >= STOCKADE_FORBIDDEN_SYSCALL && verdict < STOCKADE_RUNTIME_ERROR;
    const char *code = was_killed ? stockade_verdict_name(verdict) : nullptr;

    if (outcome->language == LANGUAGE_PYTHON) {
        set_error(result, was_aborted ? "kernel aborted" : "kernel process exited", code);
        return;
    }
    set_output(result, outcome);
    set_error(result, "exit code 1", code ? code : "exit-1");
    json_object_set_new(result, "stderr",
                        json_string(was_aborted ? "bash aborted" : "bash session exited"));
}

json_t *build_kernel_result(const struct call_outcome *outcome, const char **raw_value)
{
    const char *language = LANGUAGE_NAMES[outcome->language];
    json_t *result = json_pack("{sb sI ss}", "ok", true, "durationMs",
                               (json_int_t)outcome->duration_ms, "language", language);

    *raw_value = nullptr;
    if (outcome->start_error) {
        AUTO_FREE char *message = format_string("kernel cannot start: %s", outcome->start_error);
        set_error(result, message, "sandbox-error");
    } else if (outcome->status == CALL_REPLIED) {
        *raw_value = apply_reply(result, outcome);
    } else if (outcome->status == CALL_TIMED_OUT) {
        AUTO_FREE char *message =
            format_string("%s execution timed out after %ums", language, outcome->timeout_ms);
        set_error(result, message, nullptr);
    } else if (outcome->status == CALL_MALFORMED_REPLY) {
        set_protocol_error(result, "the interpreter's reply is malformed");
    } else {
        apply_interpreter_exit(result, outcome);
    }
    if (!*raw_value && outcome->kind == CALL_SNAPSHOT)
        *raw_value = EMPTY_SNAPSHOT;
    return result;
}
