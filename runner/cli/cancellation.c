#include "cli/cancellation.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/error.h"
#include "common/macros.h"

int open_cancel_fd(struct stockade_error *error)
{
    sigset_t cancel_signals;
    int fd = -1;

    sigemptyset(&cancel_signals);
    sigaddset(&cancel_signals, SIGINT);
    sigaddset(&cancel_signals, SIGTERM);
    sigset_t blocked_signals = cancel_signals;
    sigaddset(&blocked_signals, SIGPIPE);
    sigaddset(&blocked_signals, SIGXFSZ);
    if (sigprocmask(SIG_BLOCK, &blocked_signals, nullptr) == 0)
        fd = signalfd(-1, &cancel_signals, SFD_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot create a signalfd for SIGINT and SIGTERM");
    return fd;
}

void request_cancellation(void)
{
    (void)kill(getpid(), SIGTERM); /* a process may always signal itself */
}

int wait_for_fd(int fd, short events, int cancel_fd)
{
    struct pollfd poll_fds[] = {{.fd = fd, .events = events}, {.fd = cancel_fd, .events = POLLIN}};

    if (TEMP_FAILURE_RETRY(poll(poll_fds, ARRAY_SIZE(poll_fds), -1)) < 0)
        return 0;
    return (poll_fds[0].revents ? WAIT_READY : 0) | (poll_fds[1].revents ? WAIT_CANCELLED : 0);
}

bool write_until_cancelled(int fd, const char *bytes, size_t length, int cancel_fd)
{
    while (length > 0) {
        int wait_status = wait_for_fd(fd, POLLOUT, cancel_fd);

        if (wait_status == WAIT_CANCELLED)
            return fail_with_errno(ECANCELED);
        if (!(wait_status & WAIT_READY))
            return false;
        ssize_t written_count = write(fd, bytes, length);
        if (written_count < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        if (written_count > 0) {
            bytes += written_count;
            length -= (size_t)written_count;
        }
    }
    return true;
}
