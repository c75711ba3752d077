/* Reads the seccomp filters that a running process has loaded. */
#include "probe.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* Attaches to `pid` and stops it. Returns the signal to redeliver on detach, or 0. */
static int stop_process(pid_t pid)
{
    int status;

    if (ptrace(PTRACE_SEIZE, pid, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, pid, 0, 0) != 0)
        err(1, "cannot attach to process %d", pid);
    if (waitpid(pid, &status, __WALL) != pid || !WIFSTOPPED(status))
        errx(1, "process %d exited before its filters were read", pid);
    return status >> 16 == 0 ? WSTOPSIG(status) : 0;
}

void print_loaded_filters(pid_t pid)
{
    static struct sock_filter program[BPF_MAXINSNS];
    long pending_signal = stop_process(pid);

    for (long index = 0;; index++) {
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, pid, index, program);

        if (length < 0 && (errno == ENOENT || errno == EINVAL))
            break;
        if (length < 0)
            err(1,
                "cannot read the filters of process %d (this requires CAP_SYS_ADMIN, no filter on "
                "the reader, and CONFIG_CHECKPOINT_RESTORE)",
                pid);
        for (size_t i = 0; i < (size_t)length * sizeof *program; i++)
            printf("%02x", ((const unsigned char *)program)[i]);
        putchar('\n');
    }
    if (ptrace(PTRACE_DETACH, pid, 0, pending_signal) != 0)
        err(1, "cannot detach from process %d", pid);
}
