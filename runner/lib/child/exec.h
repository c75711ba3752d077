/* The launcher's last steps, which give the program its directory and descriptors and start it. */
#pragma once

#include "lib/child/step.h"

/* The launcher passes this in the upper half of execve's unused sixth argument. The seccomp filter
 * sends such a call to the supervisor even if the profile denies execve. A program that passes the
 * same value gains nothing: see supervisor/notifications.c. */
static constexpr uint32_t LAUNCHER_EXEC_MARKER = 0xf57c0ade;

setup_step enter_working_directory, install_descriptors;

/* Returns only on failure. */
setup_step execute_program;
