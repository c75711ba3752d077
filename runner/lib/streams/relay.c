#include "lib/streams/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "common/clock.h"
#include "common/sys.h"
#include "lib/pool/slot.h"

/* Bytes kept from the previous chunk, so that a message that spans two chunks is found. */
static constexpr size_t MAX_OVERLAP = 128;
static constexpr size_t CHUNK_SIZE = STREAM_BUFFER_SIZE - MAX_OVERLAP;
static constexpr int ENLARGED_PIPE_SIZE = 256 * 1024;
static constexpr uint64_t COALESCING_DELAY_NS = NS_PER_MS;
static constexpr uint64_t BACKGROUND_RETRY_NS = 100 * NS_PER_MS;

static void release_fd(int *fd, bool is_owned)
{
    if (is_owned)
        sys_close(fd);
    *fd = -1;
}

bool relay_is_closed(const struct relay *relay)
{
    return relay->sink_fd < 0;
}

bool relay_has_pending_data(const struct relay *relay)
{
    return relay->pending_start < relay->pending_end;
}

void relay_close(struct relay *relay)
{
    int unread_bytes = 0;

    if (!relay->is_input && relay->source_fd >= 0 &&
        ioctl(relay->source_fd, FIONREAD, &unread_bytes) == 0)
        relay->is_over_limit |= relay->total_bytes + (uint64_t)unread_bytes > relay->limit_bytes;
    release_fd(&relay->source_fd, relay->owns_source);
    release_fd(&relay->sink_fd, relay->owns_sink);
    relay->pending_start = relay->pending_end = 0;
}

struct pollfd relay_get_pollfd(const struct relay *relay, uint64_t now_ns, uint64_t *wake_ns)
{
    if (relay_has_pending_data(relay))
        return (struct pollfd){relay->sink_fd, POLLOUT, 0};
    if (now_ns >= relay->next_read_ns)
        return (struct pollfd){relay->source_fd, POLLIN, 0};
    *wake_ns = min_u64(*wake_ns, relay->next_read_ns);
    return (struct pollfd){-1, 0, 0};
}

/* Reopening creates a new open file description, on which O_NONBLOCK does not affect the caller. */
static void reopen_sink_nonblocking(struct relay *relay)
{
    char proc_path[32];
    int pty_number = 0;

    (void)snprintf(proc_path, sizeof proc_path, "/proc/self/fd/%d", relay->sink_fd);
    /* Reopening the master side of a pseudoterminal would create a new terminal. */
    int fd = ioctl(relay->sink_fd, TIOCGPTN, &pty_number) == 0
                 ? -1
                 : open(proc_path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    relay->sink_kind = fd < 0 ? SINK_POLLED : SINK_NONBLOCKING;
    if (fd < 0)
        return;
    release_fd(&relay->sink_fd, relay->owns_sink);
    relay->sink_fd = fd;
    relay->owns_sink = true;
}

static ssize_t write_to_sink(struct relay *relay)
{
    const char *data = relay->buffer + relay->pending_start;
    size_t size = relay->pending_end - relay->pending_start;

    if (relay->sink_kind == SINK_BLOCKING)
        reopen_sink_nonblocking(relay);
    if (relay->sink_kind == SINK_SOCKET)
        return send(relay->sink_fd, data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (relay->sink_kind == SINK_POLLED) {
        if (poll(&(struct pollfd){relay->sink_fd, POLLOUT, 0}, 1, 0) <= 0) {
            errno = EAGAIN;
            return -1;
        }
        size = min_u64(size, PIPE_BUF);
    }
    return write(relay->sink_fd, data, size);
}

static bool flush_buffer(struct relay *relay)
{
    while (relay_has_pending_data(relay)) {
        ssize_t written = write_to_sink(relay);
        if (written > 0) {
            relay->pending_start += (size_t)written;
        } else if (written < 0 && (errno == EPIPE || errno == ECONNRESET)) {
            /* The writer now gets EPIPE, as it would without the relay. */
            relay->is_sink_broken = true;
            relay_close(relay);
        } else {
            return written == 0 || errno == EAGAIN || errno == EINTR;
        }
    }
    if (relay->source_fd < 0)
        relay_close(relay);
    return true;
}

static void search_error_messages(struct relay *relay, size_t chunk_length)
{
    /* Shells and compilers print this for a child's SIGXFSZ, and may then delete its file. */
    static const char file_size_error[] = "File size limit exceeded";
    const char *text = relay->buffer + MAX_OVERLAP - relay->overlap_length;
    size_t length = relay->overlap_length + chunk_length;

    for (const char *const *message = relay->memory_errors; *message; message++)
        if (memmem(text, length, *message, strlen(*message)))
            relay->found_memory_error = true;
    if (memmem(text, length, file_size_error, sizeof file_size_error - 1))
        relay->found_file_size_error = true;
    relay->overlap_length = min_u64(length, MAX_OVERLAP);
    memmove(relay->buffer + MAX_OVERLAP - relay->overlap_length,
            text + length - relay->overlap_length, relay->overlap_length);
}

/* Reading a terminal from a background process group would stop the supervisor with SIGTTIN. */
static bool is_in_background(int fd)
{
    pid_t foreground_group = tcgetpgrp(fd);

    return foreground_group > 0 && foreground_group != getpgrp();
}

static bool fill_buffer(struct relay *relay)
{
    if (relay->is_input && is_in_background(relay->source_fd)) {
        relay->next_read_ns = get_monotonic_ns() + BACKGROUND_RETRY_NS;
        return true;
    }

    ssize_t length = read(relay->source_fd, relay->buffer + MAX_OVERLAP, CHUNK_SIZE);
    if (length < 0 && errno != ECONNRESET && !(errno == EIO && isatty(relay->source_fd)))
        return errno == EAGAIN || errno == EINTR;
    if (length <= 0) {
        relay->source_closed_ns = get_monotonic_ns();
        release_fd(&relay->source_fd, relay->owns_source);
        return true;
    }
    if (relay->memory_errors)
        search_error_messages(relay, (size_t)length);
    uint64_t allowed_bytes = saturating_subtract(relay->limit_bytes, relay->total_bytes);
    relay->pending_start = MAX_OVERLAP;
    relay->pending_end = MAX_OVERLAP + min_u64((uint64_t)length, allowed_bytes);
    relay->total_bytes += (uint64_t)length;
    relay->is_over_limit = relay->total_bytes > relay->limit_bytes;
    if (relay->is_input)
        return true;
    if ((size_t)length == CHUNK_SIZE && !relay->is_pipe_enlarged) {
        relay->is_pipe_enlarged = true;
        (void)fcntl(relay->source_fd, F_SETPIPE_SZ, ENLARGED_PIPE_SIZE);
    }
    /* No reader waits on a file, so small writes can accumulate in the pipe between wake-ups. */
    if (relay->sink_kind == SINK_FILE && length < PIPE_BUF)
        relay->next_read_ns = get_monotonic_ns() + COALESCING_DELAY_NS;
    return true;
}

bool relay_transfer(struct relay *relay)
{
    if (relay_is_closed(relay))
        return true;
    return (relay_has_pending_data(relay) || fill_buffer(relay)) && flush_buffer(relay);
}
