/* Predicts, from the mappings listed so far, what the program will find at a host path. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Whether the program can open the host's file under this name. */
bool is_host_path_visible(struct sandbox *sandbox, const char *path);

/* Whether a mapping puts something other than the host's file at this path. */
bool is_host_path_shadowed(const struct sandbox *sandbox, const char *path);
