/* The QingdaoU judger exposes the whole host file system, so its callers list no paths. This module
 * infers the paths that a run needs from its arguments and its output path. */
#pragma once

#include "judger/config.h"

/* Appends to job->paths, and sets the working directory if the run needs the caller's. At most the
 * directory of --output_path is writable, and only if can_write_files is true. */
[[nodiscard]] bool add_visible_paths(const struct judger_config *config, bool can_write_files,
                                     struct job *job, struct stockade_error *error);
