/* A file that is deleted while it is open or mapped still occupies disk space, but no directory
 * lists it. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* The disk space of such files that the program holds on the file systems of its writable mappings.
 * Requires the cgroup layer, which lists the program's threads. */
uint64_t measure_deleted_files(const struct sandbox *sandbox);
