/* Temporary directories that exist for the duration of one job. Each is named with a UUID and is
 * locked with flock while it is in use, so several instances can share one parent directory. */
#pragma once

#include <fcntl.h>

static constexpr int OPEN_DIRECTORY_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

/* Creates parent_path/id with mode 0700. Returns a descriptor that holds its lock, or -1. */
[[nodiscard]] int job_directory_create(const char *parent_path, const char *id);

/* Removes parent_path/id and its contents. Succeeds if id does not exist. */
bool job_directory_remove(const char *parent_path, const char *id);

/* Removes each job directory in parent_path that no process has locked. */
void job_directory_remove_orphans(const char *parent_path);
