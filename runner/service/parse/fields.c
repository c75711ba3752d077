#include "service/parse/fields.h"

#include <math.h>

#include "service/parse/json.h"

bool parse_timeout(const json_t *value, bool allow_zero, uint32_t *timeout_ms,
                   struct http_error *error)
{
    double number = json_number_value(value);

    if (value && (!json_is_number(value) || number < 0 || (number == 0 && !allow_zero)))
        return http_error_set(error, 400, "timeoutMs must be a number above 0");
    if (number > 0)
        *timeout_ms = (uint32_t)fmin(ceil(number), MAX_TIMEOUT_MS);
    return true;
}

enum compiler parse_compiler(const json_t *value)
{
    for (enum compiler compiler = 0; compiler < COMPILER_COUNT; compiler++)
        if (json_is_equal_to_string(value, get_compiler_name(compiler)))
            return compiler;
    return COMPILER_CC;
}

bool parse_exec_mode(const json_t *value, enum call_kind *kind)
{
    *kind = json_is_equal_to_string(value, "single") ? CALL_EXPRESSION : CALL_PROGRAM;
    return !value ||
           json_find_choice(value, (const char *[]){"single", "program", "auto", nullptr}) >= 0;
}
