/* Copies one standard stream between the caller's descriptor and a pipe, without blocking.
 *
 * The program never holds the caller's output descriptor. It therefore cannot seek in the file,
 * reopen it or control a terminal through it; every byte is counted; and the file's page cache is
 * not charged to the program.
 */
#pragma once

#include <poll.h>

#include "stockade.h"

enum sink_kind {
    SINK_FILE,        /* never blocks on a reader */
    SINK_SOCKET,      /* written with MSG_DONTWAIT */
    SINK_BLOCKING,    /* a pipe or terminal whose status flags belong to the caller */
    SINK_POLLED,      /* a SINK_BLOCKING that cannot be reopened: polled before each small write */
    SINK_NONBLOCKING, /* has O_NONBLOCK */
};

struct relay {
    int source_fd, sink_fd; /* -1 once closed */
    bool owns_source, owns_sink;
    bool is_input;
    enum sink_kind sink_kind;
    uint64_t limit_bytes, total_bytes;

    /* STREAM_BUFFER_SIZE bytes: the end of the previous chunk, then the current chunk. */
    char *buffer;
    size_t overlap_length;
    size_t pending_start, pending_end; /* the bytes that sink_fd has not accepted yet */
    bool is_pipe_enlarged;
    uint64_t next_read_ns;

    /* Set for the relay of standard error, which is searched for these and for SIGXFSZ reports. */
    const char *const *memory_errors;
    bool found_memory_error, found_file_size_error;

    bool is_over_limit, is_sink_broken;
    uint64_t source_closed_ns;
};

/* The event to poll for; its fd is -1 if there is none. While reading is deferred, this lowers
 * *wake_ns to the time at which it resumes. */
struct pollfd relay_get_pollfd(const struct relay *relay, uint64_t now_ns, uint64_t *wake_ns);

/* Transfers at most one chunk. On an I/O error, returns false and sets errno. */
[[nodiscard]] bool relay_transfer(struct relay *relay);

bool relay_is_closed(const struct relay *relay);
bool relay_has_pending_data(const struct relay *relay);

/* Counts the unread bytes of the pipe against the limit, and releases both descriptors. */
void relay_close(struct relay *relay);
