#include "service/parse/canonical_json.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/shared/allocation.h"

/* A write error on a memory stream is sticky, so json_serialize_canonical checks only once. */
#define WRITE_TEXT(stream, ...) ((void)fprintf(stream, __VA_ARGS__))

static constexpr uint64_t NOT_AN_ARRAY_INDEX = UINT32_MAX;

static void write_string(FILE *stream, const char *text, size_t size)
{
    static const char special_bytes[] = "\"\\\b\f\n\r\t", escape_letters[] = "\"\\bfnrt";

    WRITE_TEXT(stream, "\"");
    for (size_t i = 0; i < size; i++) {
        const char *special = memchr(special_bytes, text[i], sizeof special_bytes - 1);
        if (special)
            WRITE_TEXT(stream, "\\%c", escape_letters[special - special_bytes]);
        else if ((unsigned char)text[i] < ' ')
            WRITE_TEXT(stream, "\\u%04x", text[i]);
        else
            (void)putc_unlocked(text[i], stream);
    }
    WRITE_TEXT(stream, "\"");
}

/* ECMAScript's Number::toString: the fewest digits that parse back to value, in fixed or
 * exponential notation depending on the position of the decimal point. */
static void write_number(FILE *stream, double value)
{
    static const char zeros[] = "000000000000000000000";
    char scientific[32], digits[20] = "";
    /* DBL_DIG digits always survive conversion to a normal double, so the search starts there. */
    int digit_count = isnormal(value) ? DBL_DIG - 1 : 0;

    do
        (void)snprintf(scientific, sizeof scientific, "%.*e", digit_count++, fabs(value));
    while (digit_count < DBL_DECIMAL_DIG && strtod(scientific, nullptr) != fabs(value));
    digits[0] = scientific[0];
    memcpy(digits + 1, scientific + 2, digit_count - 1);
    while (digit_count > 1 && digits[digit_count - 1] == '0')
        digits[--digit_count] = '\0';
    int exponent = (int)strtol(scientific + strcspn(scientific, "e") + 1, nullptr, 10);
    int point_index = exponent + 1;

    WRITE_TEXT(stream, "%s", value < 0 ? "-" : "");
    if (point_index > 21 || point_index <= -6)
        WRITE_TEXT(stream, "%c%s%se%+d", digits[0], digit_count > 1 ? "." : "", digits + 1,
                   exponent);
    else if (point_index >= digit_count)
        WRITE_TEXT(stream, "%s%.*s", digits, point_index - digit_count, zeros);
    else if (point_index > 0)
        WRITE_TEXT(stream, "%.*s.%s", point_index, digits, digits + point_index);
    else
        WRITE_TEXT(stream, "0.%.*s%s", -point_index, zeros, digits);
}

static uint64_t parse_array_index(const char *key)
{
    size_t length = strspn(key, "0123456789");

    if (!length || length > 10 || key[length] || (key[0] == '0' && length > 1))
        return NOT_AN_ARRAY_INDEX;
    uint64_t index = strtoull(key, nullptr, 10);
    return index < NOT_AN_ARRAY_INDEX ? index : NOT_AN_ARRAY_INDEX;
}

/* Makes UTF-8 bytes sort as UTF-16 does, where U+E000 to U+FFFF follow the surrogate pairs. */
static int get_utf16_sort_key(unsigned char byte)
{
    return byte == 0xee || byte == 0xef ? byte + 0x10 : byte;
}

/* JavaScript lists the keys that are array indices first, in numeric order. */
static int compare_keys(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;

    if (parse_array_index(a) != parse_array_index(b))
        return parse_array_index(a) < parse_array_index(b) ? -1 : 1;
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return get_utf16_sort_key(*a) - get_utf16_sort_key(*b);
}

static void write_value(FILE *stream, json_t *value);

static void write_object(FILE *stream, json_t *object)
{
    AUTO_FREE const char **keys = allocate_zeroed((json_object_size(object) + 1) * sizeof *keys);
    size_t key_count = 0;

    for (void *iterator = json_object_iter(object); iterator;
         iterator = json_object_iter_next(object, iterator))
        keys[key_count++] = json_object_iter_key(iterator);
    qsort(keys, key_count, sizeof *keys, compare_keys);
    WRITE_TEXT(stream, "{");
    for (size_t i = 0; i < key_count; i++) {
        WRITE_TEXT(stream, "%s", i ? "," : "");
        write_string(stream, keys[i], strlen(keys[i]));
        WRITE_TEXT(stream, ":");
        write_value(stream, json_object_get(object, keys[i]));
    }
    WRITE_TEXT(stream, "}");
}

static void write_value(FILE *stream, json_t *value)
{
    if (json_is_object(value)) {
        write_object(stream, value);
    } else if (json_is_array(value)) {
        WRITE_TEXT(stream, "[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            WRITE_TEXT(stream, "%s", i ? "," : "");
            write_value(stream, json_array_get(value, i));
        }
        WRITE_TEXT(stream, "]");
    } else if (json_is_string(value)) {
        write_string(stream, json_string_value(value), json_string_length(value));
    } else if (json_is_number(value)) {
        write_number(stream, json_number_value(value));
    } else if (json_is_boolean(value)) {
        WRITE_TEXT(stream, "%s", json_is_true(value) ? "true" : "false");
    } else {
        WRITE_TEXT(stream, "null");
    }
}

char *json_serialize_canonical(json_t *value)
{
    char *text;
    size_t size;
    FILE *stream = abort_if_null(open_memstream(&text, &size));

    write_value(stream, value);
    if (ferror(stream) || fclose(stream) != 0)
        abort();
    return text;
}
