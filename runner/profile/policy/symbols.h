/* The names that a rule may use. Their values come from the headers of the target architecture. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Looks up a constant such as O_CREAT, in any letter case. name need not be terminated. */
[[nodiscard]] bool symbols_find_constant(const char *name, size_t name_length, uint64_t *value);

/* The number of an errno such as EPERM, in any letter case, or -1 if name is unknown. */
int symbols_find_errno(const char *name);

/* The number of bits of an argument that the kernel reads: 32, 64, or 0 if it is unknown. */
unsigned symbols_get_argument_width(const char *syscall_name, size_t argument_index);
