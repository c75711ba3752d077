/* UTF-8 decoding, independent of the locale. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum utf8_status {
    UTF8_VALID,
    UTF8_INVALID,
    UTF8_INCOMPLETE, /* the input ends within a sequence that is valid so far */
};

struct utf8_character {
    enum utf8_status status;
    uint32_t code_point; /* with UTF8_VALID */
    /* Bytes consumed, at least 1. With UTF8_INVALID, the bytes that one U+FFFD replaces. */
    size_t length;
};

/* Decodes the first character of size bytes; size is not 0. Overlong forms, surrogates and values
 * above U+10FFFF are invalid. */
[[nodiscard]] struct utf8_character utf8_decode(const void *data, size_t size);
