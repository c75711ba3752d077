/* Builds the program's environment. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Substitutes this run's values for the placeholders in one of the profile's entries. */
[[nodiscard]] bool expand_profile_entry(const struct sandbox *sandbox,
                                        const struct stockade_profile *profile, const char *entry,
                                        char expanded[MAX_EXPANDED_ENTRY_SIZE],
                                        struct stockade_error *error);

/* Sets config.launch.env from the profile, the host configuration and the request, in ascending
 * order of precedence. */
[[nodiscard]] bool build_program_environment(struct sandbox *sandbox,
                                             const struct stockade_request *request,
                                             const struct stockade_profile *profile,
                                             struct stockade_error *error);
