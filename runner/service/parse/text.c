#include "service/parse/text.h"

#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "common/utf8.h"
#include "service/shared/allocation.h"

static void store_bytes(struct text *text, const void *bytes, size_t size, size_t length)
{
    if (!text->bytes || text->size + size > text->capacity) {
        text->capacity = 2 * text->capacity + size;
        text->bytes = abort_if_null(realloc(text->bytes, text->capacity));
    }
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->length += length;
}

static size_t get_available_length(const struct text *text)
{
    return text_is_truncated(text) ? 0 : text->max_length - text->length;
}

static void append_character(struct text *text, const void *bytes, size_t size)
{
    size_t length = size == 4 ? 2 : 1; /* a 4-byte sequence is a surrogate pair in UTF-16 */

    if (length <= get_available_length(text))
        store_bytes(text, bytes, size, length);
    text->input_length += length;
    text->pending_size = 0;
}

static void append_replacement_character(struct text *text)
{
    append_character(text, "\xef\xbf\xbd", 3);
}

/* Appends the ASCII prefix of bytes, and returns its size. */
static size_t append_ascii_prefix(struct text *text, const unsigned char *bytes, size_t size)
{
    size_t prefix_size = 0;

    while (prefix_size < size && bytes[prefix_size] < 0x80)
        prefix_size++;
    size_t stored_size = min_u64(prefix_size, get_available_length(text));
    if (stored_size)
        store_bytes(text, bytes, stored_size, stored_size);
    text->input_length += prefix_size;
    return prefix_size;
}

/* Decodes one character from text->pending followed by bytes. Returns how many of bytes it used. */
static size_t append_multibyte_sequence(struct text *text, const unsigned char *bytes, size_t size)
{
    size_t old_size = text->pending_size;

    if (old_size) {
        size = min_u64(old_size + size, sizeof text->pending);
        memcpy(text->pending + old_size, bytes, size - old_size);
        bytes = text->pending;
    }
    struct utf8_character character = utf8_decode(bytes, size);
    if (character.status == UTF8_VALID) {
        append_character(text, bytes, character.length);
    } else if (character.status == UTF8_INVALID) {
        append_replacement_character(text);
    } else {
        memmove(text->pending, bytes, character.length);
        text->pending_size = character.length;
    }
    return character.length - old_size;
}

void text_append(struct text *text, const void *data, size_t size)
{
    const unsigned char *bytes = data;

    for (size_t offset = 0; offset < size;) {
        if (!text->pending_size && bytes[offset] < 0x80)
            offset += append_ascii_prefix(text, bytes + offset, size - offset);
        else
            offset += append_multibyte_sequence(text, bytes + offset, size - offset);
    }
}

void text_finish(struct text *text)
{
    if (text->pending_size)
        append_replacement_character(text);
}

void text_free(struct text *text)
{
    free(text->bytes);
    *text = (struct text){.max_length = text->max_length};
}

json_t *text_to_json(const struct text *text)
{
    return json_stringn_nocheck(text->bytes ? text->bytes : "", text->size);
}

json_t *bytes_to_json(const void *data, size_t size, size_t max_length)
{
    [[gnu::cleanup(text_free)]] struct text text = {.max_length = max_length};

    text_append(&text, data, size);
    text_finish(&text);
    return text_to_json(&text);
}

size_t count_utf16_units(const char *bytes, size_t size)
{
    size_t length = 0;

    for (size_t i = 0; i < size; i++)
        length += (((unsigned char)bytes[i] & 0xc0) != 0x80) + ((unsigned char)bytes[i] >= 0xf0);
    return length;
}
