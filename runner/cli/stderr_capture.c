#include "cli/stderr_capture.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cancellation.h"
#include "cli/diagnostics.h"
#include "common/sys.h"

#define LINE_PREFIX "| "

static bool is_same_terminal_as_stderr(int fd)
{
    struct stat metadata;
    struct stat stderr_metadata;

    return isatty(fd) && fstat(fd, &metadata) == 0 && fstat(STDERR_FILENO, &stderr_metadata) == 0 &&
           metadata.st_dev == stderr_metadata.st_dev && metadata.st_ino == stderr_metadata.st_ino;
}

void capture_stderr(struct stockade_request *request, int result_fd, int *capture_fd)
{
    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
        struct stockade_stream *stream = &request->streams[i];

        if (stream->path || stream->fd != STDERR_FILENO || !is_same_terminal_as_stderr(result_fd))
            continue;
        if (*capture_fd < 0)
            *capture_fd = memfd_create("stderr", MFD_CLOEXEC);
        if (*capture_fd >= 0 && fcntl(*capture_fd, F_SETFL, O_APPEND) == 0)
            stream->fd = *capture_fd;
    }
}

void print_captured_stderr(int capture_fd, int cancel_fd)
{
    char line[1024] = LINE_PREFIX; /* a longer line is split */
    char *text = line + strlen(LINE_PREFIX);
    off_t offset = 0;
    ssize_t read_count = 0;

    if (capture_fd < 0)
        return;
    while ((read_count = pread(capture_fd, text, sizeof line - sizeof LINE_PREFIX, offset)) > 0) {
        const char *newline = memchr(text, '\n', (size_t)read_count);
        size_t length = newline ? (size_t)(newline - text) : (size_t)read_count;

        offset += (off_t)length + (newline != nullptr);
        replace_control_characters(text, length);
        text[length] = '\n';
        if (wait_for_fd(STDERR_FILENO, POLLOUT, cancel_fd) != WAIT_READY ||
            !write_until_cancelled(STDERR_FILENO, line, strlen(LINE_PREFIX) + length + 1,
                                   cancel_fd))
            break;
    }
    sys_close(&capture_fd);
}
