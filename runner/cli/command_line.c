#include "cli/command_line.h"

#include <string.h>

#include "cli/option_values.h"
#include "common/arithmetic.h"
#include "common/error.h"

/* Parses the option at arguments[*index] and its value, and advances *index past both. */
static bool parse_option(char **arguments, int *index, enum option_scope scope, struct job *job,
                         struct stockade_error *error)
{
    const char *argument = arguments[(*index)++];

    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    size_t length = strcspn(argument, "=");
    const char *value = argument[length] ? argument + length + 1 : nullptr;
    const struct option_spec *option =
        argument[1] == '-' ? find_option(argument + 2, length - 2, scope) : nullptr;
    bool is_value_next = !value && arguments[*index] && strncmp(arguments[*index], "--", 2) != 0;

    /* The value of an unknown option is skipped too, so that parsing can continue. */
    if (is_value_next && (!option || option->type != OPTION_FLAG))
        value = arguments[(*index)++];
    if (!option)
        return error_set(error, "unknown option %.*s; see --help", (int)min_u64(length, 64),
                         argument);
    if (!(option->scopes & scope))
        return error_set(error, "--%s does not apply here; see --help", option->name);
    if (option->type == OPTION_FLAG && value)
        return error_set(error, "--%s takes no value", option->name);
    if (option->type != OPTION_FLAG && !value)
        return error_set(error, "--%s needs a value: %s", option->name, option->placeholder);
    return apply_option_value(option, value, job, error) ||
           error_prepend_context(error, "--%s", option->name);
}

int parse_options(char **arguments, enum option_scope scope, struct job *job,
                  struct stockade_error *error)
{
    int index = 0;

    while (arguments[index] && arguments[index][0] == '-' && arguments[index][1]) {
        struct stockade_error option_error;

        if (strcmp(arguments[index], "--") == 0)
            return index + 1;
        if (!parse_option(arguments, &index, scope, job, &option_error) && !error_is_set(error))
            *error = option_error;
    }
    return index;
}

bool parse_all_arguments(char **arguments, enum option_scope scope, struct job *job,
                         const char **operand, struct stockade_error *error)
{
    arguments += parse_options(arguments, scope, job, error);
    if (operand) {
        *operand = *arguments;
        if (*arguments)
            arguments += 1 + parse_options(arguments + 1, scope, job, error);
    }
    if (*arguments && !error_is_set(error))
        error_set(error, "unexpected argument \"%.200s\"; see --help", *arguments);
    return !error_is_set(error);
}
