/* A fixed-size string that is built by appending. */
#pragma once

#include <stddef.h>

static constexpr size_t TEXT_BUFFER_SIZE = 512;

struct text_buffer {
    char data[TEXT_BUFFER_SIZE];
    size_t length;
};

/* Appends formatted text to `buffer`, truncating it if the buffer is full. */
[[gnu::format(printf, 2, 3)]] void append_text(struct text_buffer *buffer, const char *format, ...);
