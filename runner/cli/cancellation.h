/* Cancellation by SIGINT or SIGTERM, and I/O that a cancellation interrupts. */
#pragma once

#include "stockade.h"

/* Returns a descriptor that becomes readable, permanently and in every thread, on SIGINT or
 * SIGTERM; -1 on failure. Also blocks SIGPIPE and SIGXFSZ, so that a failed write only sets errno.
 * Call it before creating threads. */
[[nodiscard]] int open_cancel_fd(struct stockade_error *error);

/* Makes the descriptor from open_cancel_fd readable. */
void request_cancellation(void);

enum { WAIT_READY = 1 << 0, WAIT_CANCELLED = 1 << 1 };

/* Waits until fd has one of the poll events or cancel_fd is readable. Returns a mask of WAIT_READY
 * and WAIT_CANCELLED, or 0 with errno set. cancel_fd may be -1. */
[[nodiscard]] int wait_for_fd(int fd, short events, int cancel_fd);

/* Writes length bytes. After a cancellation it fails with ECANCELED if fd is not writable, instead
 * of waiting. Sets errno on failure. */
[[nodiscard]] bool write_until_cancelled(int fd, const char *bytes, size_t length, int cancel_fd);
