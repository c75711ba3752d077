/* Tests a toolchain by compiling and running a minimal program in the sandbox. */
#pragma once

#include "stockade.h"

enum toolchain_status { TOOLCHAIN_NOT_INSTALLED, TOOLCHAIN_OK, TOOLCHAIN_FAILED };

/* Returns the name of the toolchain's compiler or interpreter, or nullptr after the last index. */
const char *get_toolchain_name(size_t index);

/* Sets error if the result is TOOLCHAIN_FAILED. */
[[nodiscard]] enum toolchain_status probe_toolchain(size_t index, struct stockade_error *error);
