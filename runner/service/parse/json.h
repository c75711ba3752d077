/* Parsing and inspection of untrusted JSON. As in JavaScript, every number is a double. */
#pragma once

#include <jansson.h>

#include "service/shared/http_error.h"

struct json_limits {
    size_t max_depth, max_values;
};

static constexpr struct json_limits REQUEST_JSON_LIMITS = {.max_depth = 64, .max_values = 100'000};

/* Returns nullptr, with status 400, if text is malformed or exceeds limits. The last value of a
 * duplicate key is used. has_duplicate_keys may be nullptr. */
[[nodiscard]] json_t *json_parse(const char *text, size_t size, struct json_limits limits,
                                 bool *has_duplicate_keys, struct http_error *error);

/* Returns the member, or nullptr if it is absent or null. */
json_t *json_get_member(const json_t *object, const char *key);

/* These return nullptr unless the value is a string that contains no NUL. */
const char *json_get_c_string(const json_t *value);
const char *json_get_string_member(const json_t *object, const char *key);

bool json_is_integer_in_range(const json_t *value, double minimum, double maximum);
bool json_is_string_array(const json_t *value);
bool json_is_equal_to_string(const json_t *value, const char *text);

/* Returns the index of value in choices, which ends with nullptr, or -1 if it is not there. */
int json_find_choice(const json_t *value, const char *const *choices);
