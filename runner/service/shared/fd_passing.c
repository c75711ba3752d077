#include "service/shared/fd_passing.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/sys.h"

union control_message {
    char bytes[CMSG_SPACE(MAX_PASSED_FDS * sizeof(int))];
    struct cmsghdr header;
};

bool send_with_fds(int socket_fd, const void *data, size_t size, const int *fds, size_t fd_count,
                   int flags)
{
    union control_message control = {};
    struct iovec payload = {(void *)data, size};
    struct msghdr message = {.msg_iov = &payload,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(fd_count * sizeof(int))};

    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
    memcpy(control.bytes + CMSG_LEN(0), fds, fd_count * sizeof(int));
    return TEMP_FAILURE_RETRY(sendmsg(socket_fd, &message, flags | MSG_NOSIGNAL)) == (ssize_t)size;
}

ssize_t receive_with_fds(int socket_fd, void *data, size_t size, int fds[MAX_PASSED_FDS])
{
    union control_message control;
    struct iovec payload = {data, size};
    struct msghdr message = {.msg_iov = &payload,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(MAX_PASSED_FDS * sizeof(int))};

    for (size_t i = 0; i < MAX_PASSED_FDS; i++)
        fds[i] = -1;
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket_fd, &message, MSG_CMSG_CLOEXEC));
    if (received >= 0 && CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, control.bytes + CMSG_LEN(0), control.header.cmsg_len - CMSG_LEN(0));
    return received;
}

void close_fds(int *fds, size_t fd_count)
{
    for (size_t i = 0; i < fd_count; i++)
        sys_close(&fds[i]);
}
