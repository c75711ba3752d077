/* stockade-inject LOG list|skip|fail CALL COMMAND...
 *
 * Executes COMMAND, a sandbox, under a tracer that observes its set-up: every system call of every
 * process, until one descendant has called exec and the others are sleeping. The tracer then
 * detaches, so the run itself is not affected. `list` logs each call. `skip` makes the call named
 * CALL return success without executing, and `fail` makes it return EPERM; both log CALL after the
 * injection.
 *
 * strace cannot do this: it selects a call by its count in each process, so one injection hits
 * several processes, and different steps in different cases.
 */
#include "tracer.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

[[noreturn]] static void exit_with_usage(void)
{
    errx(2, "usage: stockade-inject LOG list|skip|fail CALL COMMAND...");
}

static enum injection_mode parse_mode(const char *name)
{
    if (strcmp(name, "list") == 0)
        return MODE_LIST;
    if (strcmp(name, "skip") == 0)
        return MODE_SKIP;
    if (strcmp(name, "fail") == 0)
        return MODE_FAIL;
    exit_with_usage();
}

/* Seizes `command_pid`, closes every inherited descriptor, and writes one byte to `ready_fd`. */
[[noreturn]] static void run_tracer(const struct injection *injection, const char *log_path,
                                    pid_t command_pid, int ready_fd)
{
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    if (setsid() < 0 || ptrace(PTRACE_SEIZE, command_pid, 0, options) < 0)
        err(EXIT_TRACER_FAILURE, "cannot trace the command");
    if (dup2(ready_fd, STDIN_FILENO) < 0 || close_range(STDERR_FILENO + 1, ~0U, 0) < 0)
        err(EXIT_TRACER_FAILURE, "cannot close descriptors");
    int log_fd = open(log_path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (log_fd < 0)
        err(EXIT_TRACER_FAILURE, "cannot open %s", log_path);
    if (write(STDIN_FILENO, "", 1) != 1 || close_range(STDIN_FILENO, STDERR_FILENO, 0) < 0)
        _exit(EXIT_TRACER_FAILURE);
    trace_setup(injection, command_pid, log_fd);
}

int main(int argc, char *argv[])
{
    if (argc < 5)
        exit_with_usage();
    struct injection injection = {
        .mode = parse_mode(argv[2]), .call_name = argv[3], .command = argv + 4};

    /* The tracer is a grandchild, so the command keeps this pid and starts with no children. */
    int ready_pipe[2];
    pid_t command_pid = getpid(), intermediate_pid;
    if (pipe2(ready_pipe, O_CLOEXEC) < 0 || (intermediate_pid = fork()) < 0)
        err(EXIT_TRACER_FAILURE, "cannot start the tracer");
    if (intermediate_pid == 0) {
        if (fork() == 0)
            run_tracer(&injection, argv[1], command_pid, ready_pipe[1]);
        _exit(0);
    }
    char byte;
    close(ready_pipe[1]);
    if ((waitpid(intermediate_pid, nullptr, 0) < 0 && errno != ECHILD) ||
        read(ready_pipe[0], &byte, 1) != 1)
        errx(EXIT_TRACER_FAILURE, "the tracer did not start");
    execv(injection.command[0], injection.command);
    err(EXIT_TRACER_FAILURE, "cannot run %s", injection.command[0]);
}
