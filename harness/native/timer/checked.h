/* Helpers that print a message and exit the process on failure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the value of `text`, which must be a decimal number. */
[[nodiscard]] uint64_t parse_number(const char *text);

/* Checks that the null-terminated list `arguments` has at least `count` items. */
void require_arguments(char *const *arguments, size_t count);

/* Checks that `error_number`, as returned by posix_spawn and its relatives, is 0. */
void exit_on_error(int error_number, const char *context);

/* Returns zeroed memory for `count` items of `size` bytes. */
[[nodiscard]] void *allocate_array(size_t count, size_t size);
