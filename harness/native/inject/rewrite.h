/* Rewrites the registers of a tracee that is in a system call stop. Specific to the processor. */
#pragma once

#include <sys/types.h>

/* At a system call's entry stop, replaces it with getpid. The conventional way to cancel a call,
 * number -1, would be rejected by the sandbox's own filter, and the runner would fail closed. */
[[nodiscard]] bool replace_syscall_with_getpid(pid_t pid);

/* At a system call's exit stop, sets its return value to `result`. */
[[nodiscard]] bool set_syscall_result(pid_t pid, long result);
