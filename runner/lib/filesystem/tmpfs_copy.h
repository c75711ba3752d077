/* Without id-mapped mounts, the program's uid cannot read a private file. The program then gets a
 * world-readable copy in a separate tmpfs. */
#pragma once

#include "lib/child/path_mapping.h"

/* Replaces mapping->path_fd by the copy, and sets mapping->mount_fd to its tmpfs. Returns a
 * negative errno on failure: -EFBIG for a file above 256 MiB. */
[[nodiscard]] long tmpfs_copy_create(int proc_fd, struct path_mapping *mapping);
