/* stockade-probe: reads loaded seccomp filters, and asks the kernel what a filter decides. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

static constexpr size_t SYSCALL_ARG_COUNT = 6;

/* A system call to replay. _SYSCALL_RECORD in seccomp/kernel.py has the same layout. */
struct call {
    uint32_t arch;
    uint32_t number;
    uint64_t args[SYSCALL_ARG_COUNT];
};

/* Prints the filters of process `pid` in hexadecimal, one on each line, oldest first. */
void print_loaded_filters(pid_t pid);

/* Prints the kernel's decision for each of `calls` under `filter`, one on each line. No call is
 * executed. */
void replay_calls(const struct sock_fprog *filter, const struct call *calls, size_t count);

/* The remaining functions are specific to the processor, and are defined in arch.c. */

/* Returns whether the kernel executes `call` without consulting any seccomp filter. */
[[nodiscard]] bool is_exempt_from_seccomp(const struct call *call);

/* Returns whether this process can enter the kernel through the ABI `call->arch`. */
[[nodiscard]] bool can_issue_call(const struct call *call);

/* Issues `call` and returns the kernel's raw result. */
[[nodiscard]] long issue_call(const struct call *call);

/* Makes the kernel skip the system call at which `tracee_pid` is stopped. */
[[nodiscard]] bool cancel_call(pid_t tracee_pid);
