/* The scratch space: /box, /tmp and /dev/shm in the sandbox's tmpfs. Without the mount layer, a
 * directory in the slot replaces /box. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Call this before init starts, and scratch_resize afterwards. */
void scratch_set_initial_size(struct sandbox *sandbox, uint64_t size_bytes);

/* Waits for the first stage if the size must change. */
[[nodiscard]] bool scratch_resize(struct sandbox *sandbox, uint64_t size_bytes,
                                  struct stockade_error *error);

/* These do nothing with the mount layer. */
[[nodiscard]] bool scratch_create_host_directory(struct sandbox *sandbox,
                                                 struct stockade_error *error);
void scratch_remove_host_directory(struct sandbox *sandbox);
