/* Files copied into /box before a run, and out of it afterwards. */
#pragma once

#include "lib/sandbox/sandbox.h"

struct copies {
    int *output_fds; /* the destinations of request->copy_out */
    size_t output_count;
    bool is_output_truncated; /* a file exceeded the output limit or the scratch size */
};

/* Copies the input files and opens the outputs. It also sets the size of the scratch space, to
 * which the inputs are added. */
[[nodiscard]] bool copies_prepare(struct copies *copies, struct sandbox *sandbox,
                                  const struct stockade_request *request,
                                  struct stockade_error *error);

/* The program must have ended. */
[[nodiscard]] bool copies_write_outputs(struct copies *copies, const struct sandbox *sandbox,
                                        const struct stockade_request *request,
                                        struct stockade_error *error);

void copies_close(struct copies *copies);
