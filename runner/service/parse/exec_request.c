#include "service/parse/exec_request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/parse/json.h"
#include "service/shared/allocation.h"
#include "service/shared/secrets.h"
#include "service/shared/units.h"

static constexpr size_t DEFAULT_OUTPUT_LIMIT = 1 * MIB;
static constexpr size_t MAX_OUTPUT_LIMIT = 4 * MIB;

static void write_string(FILE *stream, const char *text, char terminator)
{
    if (fputs(text, stream) < 0 || fputc(terminator, stream) < 0)
        abort();
}

static bool write_arguments(FILE *stream, const json_t *cmd, uint32_t *argument_count,
                            struct http_error *error)
{
    const json_t *first = json_is_array(cmd) ? json_array_get(cmd, 0) : cmd;

    if (!json_string_length(first) || (json_is_array(cmd) && !json_is_string_array(cmd)))
        return http_error_set(error, 400,
                              "cmd must be a string or an array of strings, and not empty");
    size_t string_count = json_is_array(cmd) ? json_array_size(cmd) : 1;
    *argument_count = string_count;
    if (json_is_string(cmd)) {
        write_string(stream, "bash", '\0');
        write_string(stream, "-lc", '\0');
        *argument_count += 2;
    }
    for (size_t i = 0; i < string_count; i++) {
        const char *argument = json_get_c_string(i ? json_array_get(cmd, i) : first);
        if (!argument)
            return http_error_set(error, 400, "cmd must not contain a NUL");
        write_string(stream, argument, '\0');
    }
    return true;
}

static bool write_environment(FILE *stream, json_t *env, struct http_error *error)
{
    if (env && !json_is_object(env))
        return http_error_set(error, 400, "env must be an object of strings");
    for (void *iterator = json_object_iter(env); iterator;
         iterator = json_object_iter_next(env, iterator)) {
        const char *name = json_object_iter_key(iterator);
        const char *value = json_get_c_string(json_object_iter_value(iterator));
        if (!*name || strchr(name, '='))
            return http_error_set(error, 400, "an env name must not be empty or contain \"=\"");
        if (!value)
            return http_error_set(error, 400, "env must be an object of strings, with no NUL");
        if (!is_secret_variable(name)) {
            write_string(stream, name, '=');
            write_string(stream, value, '\0');
        }
    }
    return true;
}

static bool parse_output_limit(const json_t *body, const char *key, size_t *limit,
                               struct http_error *error)
{
    const json_t *value = json_get_member(body, key);
    double number = value ? json_number_value(value) : DEFAULT_OUTPUT_LIMIT;

    if (number < 1 || number > MAX_OUTPUT_LIMIT)
        return http_error_set(error, 400, "%s must be a number from 1 to %zu", key,
                              MAX_OUTPUT_LIMIT);
    *limit = (size_t)number;
    return true;
}

/* Only "stream" selects a behavior. The other fields are validated and otherwise ignored. */
static bool parse_mode(const json_t *body, bool *is_streaming, struct http_error *error)
{
    enum { MODE_SYNC, MODE_STREAM, MODE_INTERACTIVE, MODE_PERSISTENT };
    static const char *const mode_names[] = {"sync", "stream", "interactive", "persistent",
                                             nullptr};
    const json_t *stream = json_get_member(body, "stream"), *mode = json_get_member(body, "mode");
    const json_t *profile = json_get_member(body, "profile");
    int mode_index = json_find_choice(mode, mode_names);

    *is_streaming = json_is_true(stream);
    if (stream && !json_is_boolean(stream))
        return http_error_set(error, 400, "stream must be a boolean");
    if (mode && mode_index < 0)
        return http_error_set(error, 400, "mode must be sync, stream, interactive or persistent");
    if (mode && stream && *is_streaming != (mode_index == MODE_STREAM))
        return http_error_set(error, 400, "mode contradicts stream");
    if (profile && !json_is_equal_to_string(profile, "sandbox-untrusted"))
        return http_error_set(error, 400, "profile must be sandbox-untrusted");
    if (json_get_member(body, "pathMapping"))
        return http_error_set(error, 400, "pathMapping is not supported");
    return !json_get_member(body, "pty") || mode_index == MODE_INTERACTIVE ||
           http_error_set(error, 400, "pty requires the interactive mode, which is not supported");
}

bool exec_request_parse(json_t *body, struct exec_request *request, struct http_error *error)
{
    const json_t *cwd = json_get_member(body, "cwd");

    *request = (struct exec_request){};
    if (cwd && !(json_get_c_string(cwd) && json_string_length(cwd)))
        return http_error_set(error, 400, "cwd must be a string that is not empty and has no NUL");
    FILE *stream = abort_if_null(open_memstream(&request->strings, &request->strings_size));
    write_string(stream, cwd ? json_string_value(cwd) : "", '\0');
    bool is_valid =
        write_arguments(stream, json_get_member(body, "cmd"), &request->argument_count, error) &&
        write_environment(stream, json_get_member(body, "env"), error);
    if (fclose(stream) != 0)
        abort();
    return is_valid &&
           parse_output_limit(body, "maxStdoutBytes", &request->max_output_lengths[0], error) &&
           parse_output_limit(body, "maxStderrBytes", &request->max_output_lengths[1], error) &&
           parse_mode(body, &request->is_streaming, error);
}
