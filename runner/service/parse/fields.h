/* The request fields that several routes share. */
#pragma once

#include <jansson.h>

#include "service/guest/guest.h"
#include "service/shared/broker_protocol.h"

/* Leaves *timeout_ms unchanged if value is nullptr, or if it is 0 and allow_zero is true. Caps a
 * value at MAX_TIMEOUT_MS. */
[[nodiscard]] bool parse_timeout(const json_t *value, bool allow_zero, uint32_t *timeout_ms,
                                 struct http_error *error);

/* Any value other than the name of a compiler selects COMPILER_CC. */
enum compiler parse_compiler(const json_t *value);

/* Accepts "single", "program", "auto", and nullptr, which means "auto". Sets *kind to CALL_PROGRAM
 * for an invalid value too. */
[[nodiscard]] bool parse_exec_mode(const json_t *value, enum call_kind *kind);
