/* Creates the launcher as a child of init. */
#pragma once

#include "lib/child/step.h"

/* The launcher runs entry(shared). */
[[nodiscard]] long spawn_launcher(void (*entry)(void *), struct shared_state *shared);
