/* The supervisor's loop: handles notifications and streams, and stops the program at a limit. */
#pragma once

#include "lib/supervisor/run.h"

/* Releases the configured sandbox, and returns when the program and its streams have ended. If the
 * sandbox fails, it sets run->result->error and returns false. */
[[nodiscard]] bool supervise_run(struct run *run);
