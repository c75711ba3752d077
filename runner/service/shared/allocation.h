/* Allocation that cannot fail. The service aborts when it is out of memory, which also terminates
 * every workload. */
#pragma once

#include <stddef.h>

/* Returns pointer, the result of an allocation. */
[[gnu::returns_nonnull]] void *abort_if_null(void *pointer);

[[nodiscard, gnu::returns_nonnull]] void *allocate_zeroed(size_t size);
[[nodiscard, gnu::returns_nonnull]] char *duplicate_string(const char *text);

/* Returns the formatted text in a new allocation. */
[[nodiscard, gnu::returns_nonnull, gnu::format(printf, 1, 2)]]
char *format_string(const char *format, ...);

void free_indirect(void *pointer_address);
#define AUTO_FREE [[gnu::cleanup(free_indirect)]]
