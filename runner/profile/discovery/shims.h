/* Resolves shims: programs that a version manager puts on PATH, and that select the real executable
 * on every invocation. */
#pragma once

#include <limits.h>

#include "stockade.h"

/* If program_path is a shim of pyenv or rustup, replaces it by the executable that the shim would
 * select. Fails for a shim of asdf or mise, and leaves any other path unchanged. Per-directory
 * settings (.python-version, rust-toolchain.toml) are ignored, because an untrusted program may
 * have written them. */
[[nodiscard]] bool shim_resolve(char program_path[PATH_MAX], struct stockade_error *error);
