#include "service/parse/json.h"

#include <math.h>
#include <string.h>

static constexpr size_t DECODE_FLAGS = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL;

/* A parsed tree takes many times the memory of its text, so this runs before one is built. */
static bool check_limits(const char *text, size_t size, struct json_limits limits,
                         struct http_error *error)
{
    size_t depth = 0, value_count = 0;
    bool is_in_string = false;

    for (size_t i = 0; i < size; i++) {
        char byte = text[i];
        if (byte == '"')
            is_in_string = !is_in_string;
        if (is_in_string) {
            i += byte == '\\';
            continue;
        }
        bool opens_container = byte == '[' || byte == '{';
        depth += opens_container;
        depth -= depth && (byte == ']' || byte == '}');
        value_count += opens_container || byte == ',';
        if (depth > limits.max_depth)
            return http_error_set(error, 400, "JSON is nested more than %zu levels deep",
                                  limits.max_depth);
        if (value_count > limits.max_values)
            return http_error_set(error, 400, "JSON contains more than %zu values",
                                  limits.max_values);
    }
    return true;
}

json_t *json_parse(const char *text, size_t size, struct json_limits limits,
                   bool *has_duplicate_keys, struct http_error *error)
{
    json_error_t json_error;

    if (!check_limits(text, size, limits, error))
        return nullptr;
    json_t *value = json_loadb(text, size, DECODE_FLAGS | JSON_REJECT_DUPLICATES, &json_error);
    bool has_duplicates = !value && json_error_code(&json_error) == json_error_duplicate_key;
    if (has_duplicates)
        value = json_loadb(text, size, DECODE_FLAGS, &json_error);
    if (has_duplicate_keys)
        *has_duplicate_keys = has_duplicates;
    if (!value)
        http_error_set(error, 400, "malformed JSON at byte %d: %s", json_error.position,
                       json_error.text);
    return value;
}

json_t *json_get_member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);

    return json_is_null(value) ? nullptr : value;
}

const char *json_get_c_string(const json_t *value)
{
    const char *text = json_string_value(value);

    return text && strlen(text) == json_string_length(value) ? text : nullptr;
}

const char *json_get_string_member(const json_t *object, const char *key)
{
    return json_get_c_string(json_object_get(object, key));
}

bool json_is_integer_in_range(const json_t *value, double minimum, double maximum)
{
    double number = json_number_value(value);

    return json_is_number(value) && number == floor(number) && number >= minimum &&
           number <= maximum;
}

bool json_is_string_array(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

bool json_is_equal_to_string(const json_t *value, const char *text)
{
    const char *actual = json_get_c_string(value);

    return actual && !strcmp(actual, text);
}

int json_find_choice(const json_t *value, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (json_is_equal_to_string(value, choices[i]))
            return i;
    return -1;
}
