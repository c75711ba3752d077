/* The paths that a request exposes. These functions only list them; grant.h makes them accessible.
 */
#pragma once

#include "lib/sandbox/sandbox.h"

[[nodiscard]] bool map_request_path(struct sandbox *sandbox, const struct stockade_path *path,
                                    struct stockade_error *error);

[[nodiscard]] bool map_program_file(struct sandbox *sandbox, const char *path,
                                    struct stockade_error *error);

/* Fails if the path of one of the request's streams or copies passes through a symbolic link in a
 * writable mapping, where an earlier program may have created it. */
[[nodiscard]] bool reject_writable_links(const struct sandbox *sandbox,
                                         const struct stockade_request *request,
                                         struct stockade_error *error);
