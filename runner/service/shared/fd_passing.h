/* Messages that carry file descriptors over a Unix socket. */
#pragma once

#include <sys/types.h>

static constexpr size_t MAX_PASSED_FDS = 6;

/* fd_count is at most MAX_PASSED_FDS. flags are those of sendmsg. */
[[nodiscard]] bool send_with_fds(int socket_fd, const void *data, size_t size, const int *fds,
                                 size_t fd_count, int flags);

/* Returns what recv would. The received descriptors are close-on-exec, and the remaining elements
 * of fds are set to -1. */
[[nodiscard]] ssize_t receive_with_fds(int socket_fd, void *data, size_t size,
                                       int fds[MAX_PASSED_FDS]);

/* Calls sys_close on each element. */
void close_fds(int *fds, size_t fd_count);
