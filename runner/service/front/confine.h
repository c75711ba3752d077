/* The confinement of the front, which is applied before it reads its first request. */
#pragma once

#include <sys/types.h>

#include "service/shared/config.h"

/* Leaves the calling process with no privileges, and unable to open a file or start a process. It
 * is killed when broker_pid, its parent, exits. */
[[nodiscard]] bool confine_front(const struct config *config, pid_t broker_pid,
                                 struct stockade_error *error);
