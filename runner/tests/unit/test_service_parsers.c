/* The service's parsers, on input that a well-behaved client or gdb never sends. */
#include <stdlib.h>

#include "service/parse/canonical_json.h"
#include "service/parse/json.h"
#include "service/parse/mi.h"
#include "service/parse/text.h"
#include "service/parse/timestamp.h"
#include "service/shared/allocation.h"
#include "tests/unit/support.h"

static const struct {
    const char *line, *expected_json; /* expected_json is nullptr for a line that is rejected */
} MI_LINES[] = {
    {"7^done,a=\"1\",b={c=[]}", "{\"a\":\"1\",\"b\":{\"c\":[]}}"},
    {"^done,stack=[frame={n=\"0\"},frame={n=\"1\"}]", "{\"stack\":[{\"n\":\"0\"},{\"n\":\"1\"}]}"},
    {"~\"\\303\\251\\t\\\"\\\\\\377\\0\"", "\"é\\t\\\"\\\\\xef\xbf\xbd\\u0000\""},
    {"(gdb) ", nullptr},
    {"", nullptr},
    {"12", nullptr},
    {"^done,", nullptr},
    {"^done,a=\"open\\", nullptr},
    {"^done,a={b=\"1\"]", nullptr},
    {"~\"one\"*stopped", nullptr},
};

START_TEST(mi_parser_accepts_only_complete_records)
{
    struct mi_record record;
    bool is_parsed = mi_parse_record(MI_LINES[_i].line, strlen(MI_LINES[_i].line), &record);

    ck_assert_int_eq(is_parsed, MI_LINES[_i].expected_json != nullptr);
    if (is_parsed) {
        AUTO_FREE char *actual_json = json_serialize_canonical(record.data);
        ck_assert_str_eq(actual_json, MI_LINES[_i].expected_json);
        json_decref(record.data);
    }
}

START_TEST(mi_parser_rejects_deep_nesting)
{
    static char line[1'000'000] = "^done,a=";
    struct mi_record record;

    memset(line + 8, '[', sizeof line - 8);
    ck_assert(!mi_parse_record(line, sizeof line, &record));
}

START_TEST(mi_quoting_round_trips_or_rejects_each_ascii_byte)
{
    for (int byte = 0; byte < 128; byte++) {
        const char text[] = {(char)byte, '"', (char)byte};
        AUTO_FREE char *quoted = mi_quote_string(text, sizeof text);
        struct mi_record record;

        ck_assert_int_eq(!quoted, (byte < ' ' && byte != '\t') || byte == 127);
        if (!quoted)
            continue;
        AUTO_FREE char *line = format_string("~%s", quoted);
        ck_assert(mi_parse_record(line, strlen(line), &record));
        ck_assert_uint_eq(json_string_length(record.data), sizeof text);
        ck_assert_mem_eq(json_string_value(record.data), text, sizeof text);
        json_decref(record.data);
    }
}

START_TEST(text_is_valid_utf8_and_independent_of_chunk_boundaries)
{
    static const unsigned char bytes[] = {'a',  0,    0x80, 0x9f, 0xa0, 0xbf, 0xc0,
                                          0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0x90, 0xff};
    unsigned seed = 1;

    for (int iteration = 0; iteration < 20000; iteration++) {
        unsigned char input[12];
        struct text bytewise = {.max_length = rand_r(&seed) % 14};
        for (size_t i = 0; i < sizeof input; i++) {
            input[i] = bytes[rand_r(&seed) % sizeof bytes];
            text_append(&bytewise, &input[i], 1);
        }
        text_finish(&bytewise);
        json_auto_t *from_one_chunk = bytes_to_json(input, sizeof input, bytewise.max_length);
        json_auto_t *validated = json_stringn(bytewise.size ? bytewise.bytes : "", bytewise.size);
        if (!json_equal(from_one_chunk, validated) || bytewise.length > bytewise.max_length ||
            bytewise.length != count_utf16_units(bytewise.bytes, bytewise.size))
            ck_abort_msg("iteration %d", iteration);
        text_free(&bytewise);
    }
}

static const struct {
    const char *text;
    int64_t expected_ms; /* -1 if text is rejected */
} TIMESTAMPS[] = {
    {"1970-01-02", 86400000},
    {"1970-01-01T00:01", 60000},
    {"1970-01-01T00:00:01.5Z", 1500},
    {"1970-01-01t00:00:00.123999999999z", 123},
    {"1970-01-01T08:00:00+08:00", 0},
    {"1970-01-01T00:00:00-0130", 5400000},
    {"2024-02-29T00:00:00Z", 1709164800000},
    {"2023-02-29T00:00:00Z", -1},
    {"2024-00-10", -1},
    {"2024-01-01T24:00:00Z", -1},
    {"2024-01-01T00:00:00.Z", -1},
    {"2024-01-01T00:00:00Z ", -1},
    {"2024-01-01T", -1},
    {"", -1},
};

START_TEST(timestamp_parser_accepts_only_iso_8601)
{
    int64_t epoch_ms = 0;

    ck_assert_int_eq(timestamp_parse(TIMESTAMPS[_i].text, &epoch_ms) ? epoch_ms : -1,
                     TIMESTAMPS[_i].expected_ms);
}

START_TEST(canonical_json_formats_numbers_like_javascript)
{
    static const char text[] = "[-0.0,1.0,-1.50,1e20,1e21,123456789e20,1e-6,15e-8,0.1,5e-324]";
    struct http_error error;
    json_auto_t *value = json_parse(text, strlen(text), REQUEST_JSON_LIMITS, nullptr, &error);
    AUTO_FREE char *serialized = json_serialize_canonical(value);

    ck_assert_str_eq(serialized, "[0,1,-1.5,100000000000000000000,1e+21,1.23456789e+28,0.000001,"
                                 "1.5e-7,0.1,5e-324]");
}

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, mi_parser_accepts_only_complete_records, MI_LINES);
    ADD_TABLE_TEST(tests, timestamp_parser_accepts_only_iso_8601, TIMESTAMPS);
    tcase_add_test(tests, mi_parser_rejects_deep_nesting);
    tcase_add_test(tests, mi_quoting_round_trips_or_rejects_each_ascii_byte);
    tcase_add_test(tests, text_is_valid_utf8_and_independent_of_chunk_boundaries);
    tcase_add_test(tests, canonical_json_formats_numbers_like_javascript);
}
