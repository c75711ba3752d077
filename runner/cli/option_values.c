#include "cli/option_values.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "common/error.h"

static bool parse_integer(const char *text, int *integer, struct stockade_error *error)
{
    long value = 0;
    const char *digit = text;

    for (; *digit >= '0' && *digit <= '9' && value <= INT_MAX; digit++)
        value = value * 10 + (*digit - '0');
    if (*digit || value > INT_MAX)
        return error_set(error, "\"%.64s\" is not an integer from 0 to %d", text, INT_MAX);
    *integer = (int)value;
    return true;
}

static bool is_equal_ignoring_case(const char *expected, const char *text, size_t length)
{
    return strlen(expected) == length && strncasecmp(expected, text, length) == 0;
}

/* Returns the mask for the first length bytes of name, or 0 if that name is unknown. */
static unsigned find_layer_mask(const char *name, size_t length)
{
    for (unsigned layer = 1; layer & STOCKADE_ALL_LAYERS; layer <<= 1)
        if (is_equal_ignoring_case(stockade_layer_name(layer), name, length))
            return layer;
    return is_equal_ignoring_case("all", name, length) ? STOCKADE_ALL_LAYERS : 0;
}

/* Adds to *layers each layer in text. Names are separated by a comma or by spaces. */
static bool parse_layers(const char *text, unsigned *layers, struct stockade_error *error)
{
    for (;;) {
        text += strspn(text, " ");
        size_t length = strcspn(text, ", ");
        unsigned mask = find_layer_mask(text, length);

        if (!mask)
            return error_set(error,
                             "unknown layer \"%.*s\"; use seccomp, landlock, mount, network, pid, "
                             "ipc, user, cgroup, rlimit or all",
                             (int)min_u64(length, 64), text);
        *layers |= mask;
        text += length + strspn(text + length, " ");
        if (!*text)
            return true;
        text += *text == ',';
    }
}

static bool parse_log_level(const char *text, int *level, struct stockade_error *error)
{
    static const char LEVEL_NAMES[][8] = {"debug", "info", "warn", "error"};

    for (*level = STOCKADE_LOG_DEBUG; *level <= STOCKADE_LOG_ERROR; ++*level)
        if (strcasecmp(text, LEVEL_NAMES[*level]) == 0)
            return true;
    *level = -1;
    return error_set(error, "unknown level \"%.64s\"; use debug, info, warn or error", text);
}

/* Parses text as NAME=FILE and appends it to copies. */
static bool add_named_copy(struct job *job, struct array *copies, const char *text,
                           struct stockade_error *error)
{
    const char *separator = strchr(text, '=');

    if (!separator || separator == text || !separator[1])
        return error_set(error, "\"%.200s\" is not NAME=FILE", text);
    struct stockade_copy copy = {
        .name = job_format_string(job, error, "%.*s", (int)(separator - text), text),
        .path = separator + 1,
    };
    return copy.name && array_append(copies, &copy, sizeof copy, error);
}

static bool add_copy_in(struct job *job, const char *text, struct stockade_error *error)
{
    /* A file name may contain '=', so an absolute or existing path is never split. */
    if (text[0] != '/' && strchr(text, '=') && access(text, F_OK) != 0)
        return add_named_copy(job, &job->copy_in, text, error);
    struct stockade_copy copy = {.name = basename(text), .path = text};
    return array_append(&job->copy_in, &copy, sizeof copy, error);
}

bool apply_option_value(const struct option_spec *option, const char *value, struct job *job,
                        struct stockade_error *error)
{
    void *field = (char *)job + option->job_offset;

    if (option->type != OPTION_FLAG && !*value)
        return error_set(error, "the value is empty; expected %s", option->placeholder);
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = true;
        return true;
    case OPTION_STRING:
        *(const char **)field = value;
        return true;
    case OPTION_DURATION:
        return stockade_parse_duration(value, field, error);
    case OPTION_SIZE:
        return stockade_parse_size(value, field, error);
    case OPTION_COUNT:
        return stockade_parse_count(value, field, error);
    case OPTION_INTEGER:
        return parse_integer(value, field, error);
    case OPTION_LOG_LEVEL:
        return parse_log_level(value, field, error);
    case OPTION_ENV:
        if (value[0] == '=' || !strchr(value, '='))
            return error_set(error, "\"%.200s\" is not K=V", value);
        return array_append(&job->env, &value, sizeof value, error);
    case OPTION_READ_ONLY_PATH:
    case OPTION_WRITABLE_PATH: {
        struct stockade_path path = {.path = value,
                                     .writable = option->type == OPTION_WRITABLE_PATH};
        return array_append(&job->paths, &path, sizeof path, error);
    }
    case OPTION_COPY_IN:
        return add_copy_in(job, value, error);
    case OPTION_COPY_OUT:
        return add_named_copy(job, &job->copy_out, value, error);
    case OPTION_LAYERS:
        return parse_layers(value, &job->request.without, error);
    }
    return error_set(error, "unknown option type %d", (int)option->type);
}
