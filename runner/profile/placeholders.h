/* The placeholders in a profile's "env" and "arguments" values, which each run expands. */
#pragma once

#include "stockade.h"

/* The maximum size in bytes of an expanded entry, including its terminator. */
static constexpr int MAX_EXPANDED_ENTRY_SIZE = 4096;

/* Copies text to output, replacing ${toolchain_path}, ${memory_mib} and ${stack_kib}.
 * ${memory_mib-N} and ${stack_kib-N} subtract N, but at most half of the value. Returns false if
 * text has any other placeholder, or if the result exceeds output_size. */
[[nodiscard]] bool expand_placeholders(const char *text, const struct stockade_limits *limits,
                                       const char *toolchain_path, char *output,
                                       size_t output_size);
