/* Parsing of a subcommand's arguments. In both functions, arguments ends with nullptr, and error
 * must be initialized: it keeps the first error, and is unchanged if there is none. */
#pragma once

#include "cli/job.h"
#include "cli/options.h"

/* Parses options up to the first operand or through "--", and returns the index of the next
 * argument. Parsing continues after an error, so that a later --result can still receive it. */
[[nodiscard]] int parse_options(char **arguments, enum option_scope scope, struct job *job,
                                struct stockade_error *error);

/* Parses all arguments of a command that takes no program. If operand is not nullptr, one operand
 * may appear among the options; *operand is nullptr if there is none. */
[[nodiscard]] bool parse_all_arguments(char **arguments, enum option_scope scope, struct job *job,
                                       const char **operand, struct stockade_error *error);
