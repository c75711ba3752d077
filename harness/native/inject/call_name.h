/* Gives a system call a name that is stable across runs and across cases. */
#pragma once

#include "text_buffer.h"

#include <stdint.h>
#include <sys/types.h>

/* Appends the name of system call `number` of process `pid` to `text`, for example
 * `write(pids.max)`. A path that occurs in `command` is replaced by the option that passes it. */
void append_call_name(struct text_buffer *text, pid_t pid, int number, const uint64_t args[6],
                      char *const command[]);

/* Returns the system call number in a `call_name` such as `init write(pids.max)`, or a negative
 * value if it names no system call. */
[[nodiscard]] int parse_syscall_number(const char *call_name);
