/* Repeats the dynamic loader's search for a program's shared libraries, before the program starts.
 *
 * The program may be untrusted, so its run path is no reason to expose a file. A library is mapped
 * only if it is in the loader's cache, or part of a compiler on the search path.
 */
#pragma once

#include "lib/sandbox/sandbox.h"

/* host_file is the host's copy of config.launch.program. If the loader will fail because a library
 * is not exposed, this sets sandbox->hidden_library. */
[[nodiscard]] bool map_shared_libraries(struct sandbox *sandbox,
                                        const struct stockade_request *request,
                                        const char *host_file, struct stockade_error *error);
