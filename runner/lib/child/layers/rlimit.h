/* The rlimit layer: the kernel's per-process limits, which apply even if the supervisor is
 * stopped. */
#pragma once

#include "lib/child/step.h"

/* Init sets every limit of the launcher except RLIMIT_NOFILE. */
setup_step rlimit_apply_all;

/* The launcher sets RLIMIT_NOFILE last. Until then it opens descriptors in the caller's table,
 * which may hold more than the limit. */
setup_step rlimit_apply_open_files;
