/* Creates and destroys sandboxes. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Starts the first stage, which the children then complete on their own. nullptr on failure. */
[[nodiscard]] struct sandbox *sandbox_create(struct host *host, struct slot *slot,
                                             const struct sandbox_spec *spec,
                                             const struct stockade_profile *profile,
                                             struct stockade_error *error);

/* Releases the file system of a sandbox whose program has ended. */
void sandbox_close_files(struct sandbox *sandbox);

/* Stops the sandbox if necessary. sandbox may be nullptr. */
void sandbox_destroy(struct sandbox *sandbox);
