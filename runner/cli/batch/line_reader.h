/* Reads lines of bounded length from standard input. */
#pragma once

#include <stddef.h>

static constexpr size_t MAX_LINE_BYTES = 1 << 20; /* without the newline */
static constexpr size_t LINE_BUFFER_SIZE = MAX_LINE_BYTES + 1;

/* Zero-initialize it, and set buffer. */
struct line_reader {
    char *buffer;       /* LINE_BUFFER_SIZE bytes, owned by the caller */
    size_t line_start;  /* offset of the first byte not yet returned */
    size_t scan_start;  /* offset of the first byte not yet searched for a newline */
    size_t data_end;    /* offset after the last byte read */
    size_t line_number; /* of the last line returned, starting at 1 */
    bool is_discarding; /* within the remainder of a line that was too long */
    bool is_at_eof;
};

enum line_status { LINE_OK, LINE_TOO_LONG, LINE_END_OF_INPUT, LINE_CANCELLED, LINE_READ_ERROR };

/* With LINE_OK, sets *line and *length to the next line that is not blank; it is valid until the
 * next call. With LINE_READ_ERROR, sets errno. */
[[nodiscard]] enum line_status read_line(struct line_reader *reader, int cancel_fd,
                                         const char **line, size_t *length);
