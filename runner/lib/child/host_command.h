/* Runs a trusted command of the host, such as systemctl, without a SIGCHLD for the caller. */
#pragma once

#include <stddef.h>

/* Returns the wait status, or a negative errno. argv[0] is a path. output receives the start of the
 * command's standard output and standard error. */
[[nodiscard]] long run_host_command(const char *const *argv, char *const *env, char *output,
                                    size_t output_size);
