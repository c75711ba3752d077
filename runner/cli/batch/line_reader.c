#include "cli/batch/line_reader.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cli/cancellation.h"
#include "common/arithmetic.h"

/* Small reads leave the rest of the buffer untouched, so that it uses no resident memory. */
static constexpr size_t MAX_READ_SIZE = 65536;

/* Moves the incomplete line to the start of the buffer, and reads more. LINE_OK means no error. */
static enum line_status fill_buffer(struct line_reader *reader, int cancel_fd)
{
    reader->data_end -= reader->line_start;
    if (reader->line_start > 0)
        memmove(reader->buffer, reader->buffer + reader->line_start, reader->data_end);
    reader->scan_start = reader->data_end;
    reader->line_start = 0;

    int wait_status = wait_for_fd(STDIN_FILENO, POLLIN, cancel_fd);
    if (wait_status != WAIT_READY)
        return wait_status ? LINE_CANCELLED : LINE_READ_ERROR;
    ssize_t read_count = read(STDIN_FILENO, reader->buffer + reader->data_end,
                              min_u64(LINE_BUFFER_SIZE - reader->data_end, MAX_READ_SIZE));
    if (read_count < 0)
        return errno == EINTR || errno == EAGAIN ? LINE_OK : LINE_READ_ERROR;
    reader->data_end += (size_t)read_count;
    reader->is_at_eof = read_count == 0;
    return LINE_OK;
}

/* Skips a byte order mark and leading whitespace. Returns whether any byte remains. */
static bool trim_line_start(const char **line, size_t *length)
{
    const char *end = *line + *length;

    if (*length >= 3 && memcmp(*line, "\xef\xbb\xbf", 3) == 0)
        *line += 3;
    while (*line < end && (**line == ' ' || **line == '\t' || **line == '\r'))
        ++*line;
    *length = (size_t)(end - *line);
    return *length > 0;
}

enum line_status read_line(struct line_reader *reader, int cancel_fd, const char **line,
                           size_t *length)
{
    for (;;) {
        const char *newline = memchr(reader->buffer + reader->scan_start, '\n',
                                     reader->data_end - reader->scan_start);
        bool was_discarding = reader->is_discarding;

        if (newline || (reader->is_at_eof && reader->line_start < reader->data_end)) {
            size_t line_end = newline ? (size_t)(newline - reader->buffer) : reader->data_end;

            *line = reader->buffer + reader->line_start;
            *length = line_end - reader->line_start;
            reader->line_start = reader->scan_start = newline ? line_end + 1 : line_end;
            reader->is_discarding = false;
            reader->line_number += !was_discarding;
            if (!was_discarding && trim_line_start(line, length))
                return LINE_OK;
            continue;
        }
        if (reader->is_at_eof)
            return LINE_END_OF_INPUT;
        if (was_discarding || reader->data_end - reader->line_start > MAX_LINE_BYTES) {
            reader->line_start = reader->scan_start = reader->data_end;
            reader->is_discarding = true;
            if (!was_discarding) {
                reader->line_number++;
                return LINE_TOO_LONG;
            }
        }
        enum line_status status = fill_buffer(reader, cancel_fd);
        if (status != LINE_OK)
            return status;
    }
}
