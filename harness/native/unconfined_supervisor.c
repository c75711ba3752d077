/* The supervisor of the target `none`. It confines nothing, and the program inherits all its
 * state, including the result file's descriptor, as with a naively written judge.
 *
 *     stockade-naive RESULT [NAME=VALUE]... -- PROGRAM [ARG]... */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Prints `context` with errno's message, and returns the exit status for a failure. */
static int report_failure(const char *context)
{
    perror(context);
    return 2;
}

int main(int argc, char **argv)
{
    int separator_index = 2;
    for (; separator_index < argc && strcmp(argv[separator_index], "--") != 0; separator_index++)
        if (putenv(argv[separator_index]) != 0)
            return report_failure("putenv");
    if (separator_index + 1 >= argc) {
        (void)fputs("usage: stockade-naive RESULT [NAME=VALUE]... -- PROGRAM [ARG]...\n", stderr);
        return 2;
    }

    int result_fd = open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (result_fd < 0)
        return report_failure(argv[1]);
    pid_t child_pid = fork();
    if (child_pid < 0)
        return report_failure("fork");
    if (child_pid == 0) {
        execv(argv[separator_index + 1], argv + separator_index + 1);
        perror(argv[separator_index + 1]);
        _exit(127);
    }

    int status;
    if (waitpid(child_pid, &status, 0) < 0)
        return report_failure("waitpid");
    int written_bytes = WIFEXITED(status) ? dprintf(result_fd, "exit %d\n", WEXITSTATUS(status))
                                          : dprintf(result_fd, "signal %d\n", WTERMSIG(status));
    return written_bytes < 0 ? report_failure(argv[1]) : 0;
}
