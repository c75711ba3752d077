#include "tests/unit/support.h"

#define DURATION stockade_parse_duration
#define SIZE stockade_parse_size
#define NUMBER stockade_parse_count

typedef bool parser(const char *, uint64_t *, struct stockade_error *);

static const struct {
    parser *parse;
    const char *text;
    uint64_t value;
} valid_inputs[] = {
    {DURATION, "500ms", 500000},
    {DURATION, "1.5s", 1500000},
    {DURATION, "0.29s", 290000},
    {DURATION, ".5S", 500000},
    {DURATION, " 2 s\r\n", 2000000},
    {DURATION, "2min", 120000000},
    {DURATION, "1h", 3600000000},
    {DURATION, "7us", 7},
    {DURATION, "0.3333333333333333333333333s", 333333},
    {DURATION, "None", STOCKADE_UNLIMITED},
    {SIZE, "256M", 268435456},
    {SIZE, "256m", 268435456},
    {SIZE, "256MB", 268435456},
    {SIZE, "256 MiB", 268435456},
    {SIZE, "1.5G", 1610612736},
    {SIZE, "0.5k", 512},
    {SIZE, "010", 10},
    {SIZE, "1T", 1099511627776},
    {SIZE, "none", STOCKADE_UNLIMITED},
    {NUMBER, "16", 16},
    {NUMBER, "NONE", STOCKADE_UNLIMITED},
};

static const struct {
    parser *parse;
    const char *text;
    const char *expected_message;
} invalid_inputs[] = {
    {DURATION, "1", "needs a unit"},
    {DURATION, "1.5", "needs a unit"},
    {DURATION, "", "not a duration"},
    {DURATION, "s", "not a duration"},
    {DURATION, ".s", "not a duration"},
    {DURATION, "-1s", "not a duration"},
    {DURATION, "1,5s", "not a duration"},
    {DURATION, "1m30s", "not a duration"},
    {DURATION, "1e3s", "not a duration"},
    {DURATION, "0s", "is zero"},
    {DURATION, "0.0000001s", "is zero"},
    {DURATION, "99999999999999h", "too large"},
    {SIZE, "1.5", "not a size"},
    {SIZE, "0x10", "not a size"},
    {SIZE, "256MM", "not a size"},
    {SIZE, "1 2M", "not a size"},
    {SIZE, "nonesuch", "not a size"},
    {SIZE, "0", "is zero"},
    {SIZE, "18446744073709551617", "too large"},
    {SIZE, "16777216T", "too large"},
    {NUMBER, "1.000", "not a whole number"},
    {NUMBER, "4k", "not a whole number"},
    {NUMBER, "0", "is zero"},
};

START_TEST(parses_valid_input)
{
    struct stockade_error error;
    uint64_t value = 0;

    ck_assert_msg(valid_inputs[_i].parse(valid_inputs[_i].text, &value, &error), "%s",
                  error.message);
    ck_assert_uint_eq(value, valid_inputs[_i].value);
}

START_TEST(rejects_invalid_input_without_changing_the_value)
{
    struct stockade_error error;
    uint64_t value = 42;

    ck_assert(!invalid_inputs[_i].parse(invalid_inputs[_i].text, &value, &error));
    ASSERT_CONTAINS(error.message, invalid_inputs[_i].expected_message);
    ck_assert_uint_eq(value, 42);
}

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, parses_valid_input, valid_inputs);
    ADD_TABLE_TEST(tests, rejects_invalid_input_without_changing_the_value, invalid_inputs);
}
