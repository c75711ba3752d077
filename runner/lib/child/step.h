/* The signature of the steps that setup.c lists. */
#pragma once

#include "common/sys.h"
#include "lib/child/config.h"
#include "lib/child/shared_state.h"

/* Returns a negative errno on failure. */
typedef long setup_step(const struct sandbox_config *config, struct shared_state *shared);
