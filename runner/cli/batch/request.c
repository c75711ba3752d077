#include "cli/batch/request.h"

#include <stdio.h>
#include <string.h>

#include "cli/option_values.h"
#include "common/error.h"

static constexpr size_t MAX_ID_BYTES = 1024; /* encoded as JSON */

json_t *request_decode(const char *line, size_t length, struct stockade_error *error)
{
    json_error_t parse_error;
    json_t *request =
        json_loadb(line, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &parse_error);

    if (json_is_object(request))
        return request;
    if (request)
        error_set(error, "expected one JSON object per line");
    else
        error_set(error, "column %d: %s; expected one JSON object per line, in UTF-8",
                  parse_error.column, parse_error.text);
    json_decref(request);
    return nullptr;
}

bool request_append_id(const json_t *request, struct text_buffer *buffer,
                       struct stockade_error *error)
{
    const json_t *id = json_object_get(request, "id");
    size_t length = json_dumpb(id, buffer->bytes + buffer->length, MAX_ID_BYTES,
                               JSON_ENCODE_ANY | JSON_COMPACT);

    if (length == 0 || length > MAX_ID_BYTES) {
        append_text(buffer, "null");
        return !id || error_set(error, "id: %zu bytes is longer than the limit of %zu", length,
                                MAX_ID_BYTES);
    }
    buffer->length += length;
    return true;
}

static bool apply_argv(const json_t *argv, struct job *job, struct stockade_error *error)
{
    size_t count = json_array_size(argv);

    if (count == 0)
        return error_set(error, "argv: expected an array of strings, starting with the program");
    for (size_t i = 0; i < count; i++) {
        const char *argument = json_string_value(json_array_get(argv, i));

        if (!argument)
            return error_set(error, "argv: item %zu is not a string", i);
        if (!array_append(&job->argv, &argument, sizeof argument, error))
            return false;
    }
    job->request.argv = job->argv.items;
    return true;
}

static bool apply_scalar(const struct option_spec *option, const json_t *value, struct job *job,
                         struct stockade_error *error)
{
    bool is_numeric = option->type == OPTION_DURATION || option->type == OPTION_SIZE ||
                      option->type == OPTION_COUNT || option->type == OPTION_INTEGER;
    char number_text[32]; /* may be local: a numeric option keeps no pointer to its value */

    if (json_is_string(value))
        return apply_option_value(option, json_string_value(value), job, error);
    if (!is_numeric || !json_is_number(value))
        return error_set(error, "expected %s as a string%s", option->placeholder,
                         is_repeatable_option(option) ? ", or an array of strings" : "");
    (void)snprintf(number_text, sizeof number_text, "%.17g", json_number_value(value));
    return apply_option_value(option, number_text, job, error);
}

/* Applies {"K": "V"} as ["K=V"]. */
static bool apply_object(const struct option_spec *option, json_t *object, struct job *job,
                         struct stockade_error *error)
{
    const char *key = nullptr;
    json_t *value = nullptr;

    json_object_foreach(object, key, value)
    {
        if (!json_is_string(value) || strchr(key, '='))
            return error_set(error, "key \"%.64s\" must contain no '=' and have a string value",
                             key);
        const char *pair = job_format_string(job, error, "%s=%s", key, json_string_value(value));
        if (!pair || !apply_option_value(option, pair, job, error))
            return false;
    }
    return true;
}

static bool apply_value(const struct option_spec *option, json_t *value, struct job *job,
                        struct stockade_error *error)
{
    if (json_is_null(value))
        return true;
    if (json_is_object(value) && strchr(option->placeholder, '='))
        return apply_object(option, value, job, error);
    if (!json_is_array(value) || !is_repeatable_option(option))
        return apply_scalar(option, value, job, error);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!apply_scalar(option, json_array_get(value, i), job, error))
            return false;
    return true;
}

bool request_apply_to_job(json_t *request, struct job *job, struct stockade_error *error)
{
    const char *key = nullptr;
    json_t *value = nullptr;

    json_object_foreach(request, key, value)
    {
        if (strcmp(key, "id") == 0 || strcmp(key, "argv") == 0)
            continue;
        const struct option_spec *option = find_option(key, strlen(key), SCOPE_BATCH_REQUEST);
        if (!option || !(option->scopes & SCOPE_BATCH_REQUEST))
            return error_set(error, "unknown key \"%.64s\"; see \"stockade batch --help\"", key);
        if (!apply_value(option, value, job, error))
            return error_prepend_context(error, "%s", key);
    }
    return apply_argv(json_object_get(request, "argv"), job, error);
}
