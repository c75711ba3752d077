/* When the result and the program's stderr go to the same terminal, the program could print a
 * forged result. Its stderr is therefore captured, and printed after the run with a prefix on each
 * line. */
#pragma once

#include "stockade.h"

/* If result_fd and STDERR_FILENO are the same terminal, redirects each stream of request that goes
 * to STDERR_FILENO into the memfd *capture_fd. *capture_fd is -1 at first, and several requests may
 * share it. On failure the streams are unchanged, and stockade_run then rejects the request. */
void capture_stderr(struct stockade_request *request, int result_fd, int *capture_fd);

/* Prints the content of capture_fd, stopping at a cancellation, and closes it. capture_fd may be
 * -1. */
void print_captured_stderr(int capture_fd, int cancel_fd);
