/* The ptrace loop that logs the sandbox's set-up calls, or injects a fault into one of them. */
#pragma once

#include <sys/types.h>

/* The exit status for a failure of the injector itself. */
static constexpr int EXIT_TRACER_FAILURE = 125;

enum injection_mode { MODE_LIST, MODE_SKIP, MODE_FAIL };

struct injection {
    enum injection_mode mode;
    const char *call_name; /* the call to skip or fail, as MODE_LIST logs it */
    char *const *command;  /* the sandbox's argv */
};

/* Traces `supervisor_pid`, which the caller has seized, and its descendants, and logs to `log_fd`.
 * Exits when the set-up is over, which detaches and resumes every tracee. */
[[noreturn]] void trace_setup(const struct injection *injection, pid_t supervisor_pid, int log_fd);
