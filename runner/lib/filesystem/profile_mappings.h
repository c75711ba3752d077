/* The paths that a profile exposes: its own list, its devices, and what discovery finds for it. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Fills in sandbox->shared.profile_mappings, and grants them. */
[[nodiscard]] bool map_profile_paths(struct sandbox *sandbox,
                                     const struct stockade_profile *profile,
                                     struct stockade_error *error);
