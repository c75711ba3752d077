/* Adds rules to the Landlock ruleset that lib/layers/landlock.c creates, and enforces it. */
#pragma once

#include "lib/child/step.h"

/* File system rights that are newer than the oldest supported kernel headers. */
static constexpr uint64_t LANDLOCK_RIGHT_TRUNCATE = 1 << 14;
static constexpr uint64_t LANDLOCK_RIGHT_IOCTL_DEV = 1 << 15;
static constexpr uint64_t LANDLOCK_RIGHT_RESOLVE_UNIX = 1 << 16;

/* Allows access to the file or directory at fd. Does nothing without the landlock layer. */
[[nodiscard]] long landlock_allow_path(const struct sandbox_config *config, int fd,
                                       bool is_directory, enum path_access access);

setup_step landlock_enforce;
