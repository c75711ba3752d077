/* Creates the directories in which the program may always write. */
#pragma once

#include "lib/child/step.h"

/* Creates /box, /tmp and /dev/shm in the sandbox's root. */
setup_step scratch_create_directories;

/* Creates a directory that the program owns, and allows writing there in the Landlock ruleset. If
 * directory_fd is not nullptr, it receives an O_PATH descriptor that the caller closes. */
[[nodiscard]] long scratch_create_directory(const struct sandbox_config *config, int parent_fd,
                                            const char *path, mode_t mode, int *directory_fd);
