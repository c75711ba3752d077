/* The serialization over which a grant is signed: JavaScript's JSON.stringify with sorted keys. */
#pragma once

#include <jansson.h>

/* Formatting numbers is slow, so this limits input from a caller that is not authenticated. */
static constexpr size_t MAX_CANONICAL_VALUES = 4096;

/* Returns a new NUL-terminated string. Control characters, including NUL, are escaped. */
[[nodiscard]] char *json_serialize_canonical(json_t *value);
