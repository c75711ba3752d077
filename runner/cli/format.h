/* Formatting of results, as JSON or as a one-line summary.
 *
 * jansson does not write the result object, for two reasons. Its integers are signed, and
 * violation.args needs the full uint64_t range. It also executes ten times the instructions and
 * causes three more page faults, which adds about 1% to a "stockade run". It only escapes strings.
 */
#pragma once

#include <jansson.h>

#include "stockade.h"

/* Set length to 0 before use. Text that does not fit is dropped. */
struct text_buffer {
    size_t length;
    /* Enough for two results, each with a 512-byte error in which every byte is a \u escape. */
    char bytes[8192];
};

void append_text(struct text_buffer *buffer, const char *text);

/* Returns text as a JSON string, or nullptr if allocation fails. If text is not valid UTF-8, as may
 * happen with a file name, each non-ASCII byte becomes '?'. */
[[nodiscard]] json_t *create_json_string(const char *text);

/* Appends create_json_string(text), quoted and escaped. */
void append_json_string(struct text_buffer *buffer, const char *text);

/* Appends the members of the result object, without its braces. */
void append_result_members(struct text_buffer *buffer, const struct stockade_result *result);

/* Appends, for example, "ok (exit 0, cpu 1.2 ms, wall 1.5 ms, memory 312 KiB)". */
void append_result_summary(struct text_buffer *buffer, const struct stockade_result *result);
