/* Reads and writes of whole buffers. */
#pragma once

#include <stddef.h>

/* Returns a memfd that contains data and has file offset 0, or -1 on failure. */
[[nodiscard]] int create_memory_file(const void *data, size_t size);

/* Returns the contents of fd followed by a NUL, in a new allocation, and sets *size. Returns
 * nullptr if fd is not a readable regular file of at most max_size bytes. */
[[nodiscard]] char *read_regular_file(int fd, size_t max_size, size_t *size);
