/* Parses the values of limits, such as "1.5s", "256M", "16", "none". */
#include <string.h>
#include <strings.h>

#include "common/error.h"

#define WHITESPACE " \t\r\n"

static constexpr uint64_t KIB = 1024;
static constexpr uint64_t SECOND = 1'000'000; /* in microseconds */
/* Low enough to add two limits, or to convert microseconds to nanoseconds, without overflow. */
static constexpr uint64_t MAX_VALUE = (uint64_t)1 << 53;

struct unit {
    char name[4];
    uint64_t factor; /* 0 ends a list */
};

struct quantity {
    const char *name;
    const char *examples;
    const struct unit *units;
    bool allows_fraction;
};

static bool matches_keyword(const char *text, const char *keyword)
{
    size_t length = strlen(keyword);

    return strncasecmp(text, keyword, length) == 0 &&
           !text[length + strspn(text + length, WHITESPACE)];
}

/* floor(0.DIGITS * factor), without the rounding errors of floating point. */
static uint64_t scale_fraction(const char *digits, size_t count, uint64_t factor)
{
    uint64_t value = 0;

    while (count--)
        value = (value + (uint64_t)(digits[count] - '0') * factor) / 10;
    return value;
}

static bool parse_quantity(const struct quantity *quantity, const char *text, uint64_t *result,
                           struct stockade_error *error)
{
    const char *integer_part = text + strspn(text, WHITESPACE);
    size_t integer_digit_count = strspn(integer_part, "0123456789");
    const char *fraction = integer_part + integer_digit_count +
                           (quantity->allows_fraction && integer_part[integer_digit_count] == '.');
    size_t fraction_digit_count = strspn(fraction, "0123456789");
    const char *suffix =
        fraction + fraction_digit_count + strspn(fraction + fraction_digit_count, WHITESPACE);
    const struct unit *unit = quantity->units;
    uint64_t value = 0;

    if (matches_keyword(integer_part, "none")) {
        *result = STOCKADE_UNLIMITED;
        return true;
    }
    while (unit->factor && !matches_keyword(suffix, unit->name))
        unit++;
    if (integer_digit_count + fraction_digit_count > 0 && !unit->factor && !*suffix)
        return error_set(error, "\"%.40s\" needs a unit, as in %s", text, quantity->examples);
    if (integer_digit_count + fraction_digit_count == 0 || !unit->factor ||
        (unit->factor == 1 && strspn(fraction, "0") < fraction_digit_count))
        return error_set(error, "\"%.40s\" is not a %s; write it like %s, or \"none\"", text,
                         quantity->name, quantity->examples);

    for (size_t i = 0; i < integer_digit_count; i++) {
        value = value * 10 + (uint64_t)(integer_part[i] - '0');
        if (value > MAX_VALUE / unit->factor)
            return error_set(error, "\"%.40s\" is too large; \"none\" disables a limit", text);
    }
    value = value * unit->factor + scale_fraction(fraction, fraction_digit_count, unit->factor);
    if (value == 0)
        return error_set(error, "\"%.40s\" is zero; \"none\" disables a limit", text);
    *result = value;
    return true;
}

bool stockade_parse_duration(const char *text, uint64_t *us, struct stockade_error *error)
{
    static const struct unit units[] = {
        {"us", 1},          {"ms", 1000},         {"s", SECOND},        {"sec", SECOND},
        {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND}, {"", 0},
    };
    return parse_quantity(&(struct quantity){"duration", "500ms or 1.5s", units, true}, text, us,
                          error);
}

bool stockade_parse_size(const char *text, uint64_t *bytes, struct stockade_error *error)
{
    static const struct unit units[] = {
        {"", 1},           {"b", 1},           {"k", KIB},       {"kb", KIB},
        {"ki", KIB},       {"kib", KIB},       {"m", KIB << 10}, {"mb", KIB << 10},
        {"mi", KIB << 10}, {"mib", KIB << 10}, {"g", KIB << 20}, {"gb", KIB << 20},
        {"gi", KIB << 20}, {"gib", KIB << 20}, {"t", KIB << 30}, {"tb", KIB << 30},
        {"ti", KIB << 30}, {"tib", KIB << 30}, {"", 0},
    };
    return parse_quantity(&(struct quantity){"size", "64K, 256M or 1.5G", units, true}, text, bytes,
                          error);
}

bool stockade_parse_count(const char *text, uint64_t *count, struct stockade_error *error)
{
    static const struct unit units[] = {{"", 1}, {"", 0}};

    return parse_quantity(&(struct quantity){"whole number", "16", units, false}, text, count,
                          error);
}
