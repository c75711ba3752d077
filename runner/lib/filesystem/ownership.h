/* Lets the program write to its writable mappings regardless of their mode and owner. Where no
 * id-mapped mount is possible, the files are chowned for the duration of the run. */
#pragma once

#include "lib/sandbox/sandbox.h"

[[nodiscard]] bool ownership_grant_access(const struct sandbox *sandbox,
                                          struct stockade_error *error);

/* Restores modes and owners. The program must have ended. */
[[nodiscard]] bool ownership_restore(const struct sandbox *sandbox, struct stockade_error *error);
