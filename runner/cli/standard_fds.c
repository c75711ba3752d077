#include "cli/standard_fds.h"

#include <fcntl.h>
#include <poll.h>

#include "common/error.h"

int reserve_standard_fds(struct stockade_error *error)
{
    struct pollfd poll_fds[STANDARD_FD_COUNT] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
    int closed_fd_mask = 0;

    if (poll(poll_fds, STANDARD_FD_COUNT, 0) < 0) {
        error_set_errno(error, "cannot poll the standard descriptors");
        return -1;
    }
    for (int fd = 0; fd < STANDARD_FD_COUNT; fd++) {
        if (!(poll_fds[fd].revents & POLLNVAL))
            continue;
        if (open("/dev/null", O_RDWR | O_CLOEXEC) != fd) {
            error_set_errno(error, "cannot open /dev/null as descriptor %d", fd);
            return -1;
        }
        closed_fd_mask |= 1 << fd;
    }
    return closed_fd_mask;
}
