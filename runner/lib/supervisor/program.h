/* Determines the file to execute, its arguments and its environment, and maps the files it needs.
 */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Sets *start_errno if the failure is caused by request->argv. */
[[nodiscard]] bool program_prepare(struct sandbox *sandbox, const struct stockade_request *request,
                                   const struct stockade_profile *profile, int *start_errno,
                                   struct stockade_error *error);
