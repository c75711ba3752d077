/* Parsing of option values. */
#pragma once

#include "cli/job.h"
#include "cli/options.h"

/* Parses value and stores it in job. value must outlive job, and is ignored for a flag. The error
 * does not name the option, because its spelling differs between a command line and a request. */
[[nodiscard]] bool apply_option_value(const struct option_spec *option, const char *value,
                                      struct job *job, struct stockade_error *error);
