/* Handling of standard descriptors that the caller left closed. */
#pragma once

#include "stockade.h"

static constexpr int STANDARD_FD_COUNT = 3;

/* Opens /dev/null on each closed standard descriptor, so that no file opened later gets its number.
 * Returns a mask in which bit N is set if descriptor N was closed, or -1 on failure. */
[[nodiscard]] int reserve_standard_fds(struct stockade_error *error);
