/* Incrementally converts a program's output to valid UTF-8 of a bounded length. */
#pragma once

#include <jansson.h>

/* A length is in UTF-16 code units, as the protocol's clients count it; a size is in bytes.
 * Initialize max_length, and set the other fields to zero. */
struct text {
    size_t max_length;
    char *bytes; /* complete characters only; U+FFFD replaces invalid input */
    size_t size, capacity;
    size_t length;            /* of bytes */
    size_t input_length;      /* includes what was discarded because of max_length */
    unsigned char pending[4]; /* the start of a character whose remainder has not arrived */
    size_t pending_size;
};

void text_append(struct text *text, const void *data, size_t size);

/* Marks the end of the input: U+FFFD replaces an incomplete final character. */
void text_finish(struct text *text);

/* Empties text, which can then be used again with the same max_length. */
void text_free(struct text *text);

static inline bool text_is_truncated(const struct text *text)
{
    return text->input_length > text->length;
}

[[nodiscard]] json_t *text_to_json(const struct text *text);

/* Converts arbitrary bytes to a JSON string of at most max_length code units. */
[[nodiscard]] json_t *bytes_to_json(const void *data, size_t size, size_t max_length);

/* bytes must be valid UTF-8. */
size_t count_utf16_units(const char *bytes, size_t size);
