/* Loads the filter that lib/layers/seccomp.c builds. */
#pragma once

#include "lib/child/step.h"

/* With the seccomp layer, it also sets shared->seccomp_listener_fd. */
setup_step seccomp_load_filter;
