/* The steps that "run" and "interact" share. Each job runs once, on a new runner. */
#pragma once

#include "cli/outputs.h"

/* Validates job, opens its profile and protects outputs from it. If job names a profile, sets
 * *profile, which the caller closes. */
[[nodiscard]] bool single_run_prepare(struct job *job, struct outputs *outputs,
                                      stockade_profile **profile, struct stockade_error *error);

void single_run_execute(struct job *job, const struct outputs *outputs,
                        struct stockade_result *result);

/* Writes buffer to the result descriptors, or to stderr if there are none. Returns the exit status
 * for result, or EXIT_ERROR if a result descriptor cannot be written. */
[[nodiscard]] int single_run_report(const struct outputs *outputs, const struct text_buffer *buffer,
                                    const struct stockade_result *result, int cancel_fd);
