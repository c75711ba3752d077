#include "service/parse/timestamp.h"

#include <ctype.h>
#include <time.h>

#include "service/shared/allocation.h"

/* Advances *cursor if the next character, in upper case, is expected. */
static bool consume_character(const char **cursor, char expected)
{
    bool is_match = toupper((unsigned char)**cursor) == expected;

    *cursor += is_match;
    return is_match;
}

static bool parse_digits(const char **cursor, int digit_count, int maximum, int *value)
{
    for (*value = 0; digit_count > 0; digit_count--, (*cursor)++) {
        if (!isdigit((unsigned char)**cursor))
            return false;
        *value = *value * 10 + **cursor - '0';
    }
    return *value <= maximum;
}

/* HH:MM[:SS[.fraction]] */
static bool parse_time_of_day(const char **cursor, int64_t *time_ms)
{
    int hour, minute, second = 0, millisecond = 0;

    if (!parse_digits(cursor, 2, 23, &hour) || !consume_character(cursor, ':') ||
        !parse_digits(cursor, 2, 59, &minute))
        return false;
    if (consume_character(cursor, ':')) {
        if (!parse_digits(cursor, 2, 59, &second))
            return false;
        if (consume_character(cursor, '.')) {
            if (!isdigit((unsigned char)**cursor))
                return false;
            for (int scale = 100; isdigit((unsigned char)**cursor); scale /= 10, (*cursor)++)
                millisecond += (**cursor - '0') * scale;
        }
    }
    *time_ms = ((hour * 60 + minute) * 60 + second) * 1000 + millisecond;
    return true;
}

/* +HH[:]MM, -HH[:]MM, Z or the end of the text. The last two leave *offset_ms unchanged. */
static bool parse_utc_offset(const char **cursor, int64_t *offset_ms)
{
    int sign = consume_character(cursor, '+') ? 1 : -consume_character(cursor, '-');
    int hours, minutes;

    if (!sign)
        return consume_character(cursor, 'Z') || !**cursor;
    if (!parse_digits(cursor, 2, 23, &hours))
        return false;
    consume_character(cursor, ':');
    if (!parse_digits(cursor, 2, 59, &minutes))
        return false;
    *offset_ms = sign * (hours * 60 + minutes) * 60'000;
    return true;
}

bool timestamp_parse(const char *text, int64_t *epoch_ms)
{
    int64_t time_ms = 0, offset_ms = 0;
    int year, month, day;

    if (!text || !parse_digits(&text, 4, 9999, &year) || !consume_character(&text, '-') ||
        !parse_digits(&text, 2, 12, &month) || !consume_character(&text, '-') ||
        !parse_digits(&text, 2, 31, &day))
        return false;
    if (consume_character(&text, 'T') &&
        !(parse_time_of_day(&text, &time_ms) && parse_utc_offset(&text, &offset_ms)))
        return false;
    if (*text)
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *epoch_ms = timegm(&date) * 1000 + time_ms - offset_ms;
    /* timegm normalizes an invalid date such as 30 February, which changes these fields. */
    return date.tm_mon == month - 1 && date.tm_mday == day;
}

char *timestamp_format(int64_t epoch_ms)
{
    time_t seconds = epoch_ms / 1000;
    char text[32] = "";
    struct tm date;

    (void)strftime(text, sizeof text, "%FT%T", abort_if_null(gmtime_r(&seconds, &date)));
    return format_string("%s.%03dZ", text, (int)(epoch_ms % 1000));
}
