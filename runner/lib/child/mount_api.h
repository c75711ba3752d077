/* Wrappers for the kernel's descriptor-based mount API. */
#pragma once

#include "lib/child/path_mapping.h"

/* The name of the only file in a tmpfs that filesystem/tmpfs_copy.c creates. */
#define TMPFS_COPY_NAME "copy"

/* Creates a file system and returns a descriptor of its detached, nosuid and nodev mount. options
 * holds pairs of key and value, then nullptr. The caller closes *context_fd, even on failure. */
[[nodiscard]] long mount_create(const char *type, const char *const *options, unsigned attributes,
                                int *context_fd);

/* Returns a descriptor of a detached, recursive copy of the mount at source_fd, restricted to
 * access. id_map_fd is the user namespace of an id-mapped mount, or -1. */
[[nodiscard]] long mount_clone(int source_fd, enum path_access access, int id_map_fd);

[[nodiscard]] long mount_attach(int mount_fd, int directory_fd, const char *path);

/* Makes an attached mount the root, and detaches the previous root. */
[[nodiscard]] long mount_pivot_root(int mount_fd);

/* Before Linux 6.15, only an attached mount can be cloned. These attach a mount at path, relative
 * to root_fd, and then remove it and its mount point. */
[[nodiscard]] long mount_attach_temporary(int mount_fd, int root_fd, const char *path);
[[nodiscard]] long mount_remove_temporary(int root_fd, const char *path);
