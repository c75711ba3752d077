/* gdb's machine interface (MI). gdb shares a sandbox with the program that it debugs, so its output
 * is untrusted. */
#pragma once

#include <jansson.h>
#include <stdint.h>

struct mi_record {
    uint64_t token; /* 0 if there is none */
    char type;      /* '^' for a result; '*', '+' or '=' for an event; '~', '@' or '&' for text */
    char class[32]; /* such as "done" or "stopped"; empty for text */
    json_t *data;   /* an object, or a string for text; the items of an MI list lose their names */
};

/* Returns false for a prompt or a malformed line. Otherwise the caller owns record->data. */
[[nodiscard]] bool mi_parse_record(const char *line, size_t size, struct mi_record *record);

/* Returns text as one quoted parameter, in a new allocation, or nullptr if text contains a control
 * character other than a tab. */
[[nodiscard]] char *mi_quote_string(const char *text, size_t size);
