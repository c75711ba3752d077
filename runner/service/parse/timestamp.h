/* ISO 8601 timestamps. */
#pragma once

#include <stdint.h>

/* Parses a date with an optional time. Without an offset the time is UTC. text may be nullptr,
 * which is invalid. */
[[nodiscard]] bool timestamp_parse(const char *text, int64_t *epoch_ms);

/* Returns a new string such as "2026-01-01T00:30:00.000Z". */
[[nodiscard]] char *timestamp_format(int64_t epoch_ms);
