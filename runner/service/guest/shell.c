/* stockaded-shell runs inside a sandbox and does what bash cannot do itself: receive descriptors.
 *
 * Without arguments it is the driver of a bash lease, and the parent of bash. With the arguments
 * OPERATION FIELD VALUE it sends one request to the memory bridge. guest.h describes both
 * protocols.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/sys.h"
#include "service/guest/guest.h"
#include "service/shared/allocation.h"
#include "service/shared/fd_passing.h"

static constexpr unsigned BRIDGE_TIMEOUT_SECONDS = 30;

static const char PRELUDE[] =
    "memory_query() { " GUEST_SHELL_HELPER " query sql \"$1\"; }\n"
    "memory_get() { " GUEST_SHELL_HELPER " get id \"$1\"; }\n"
    "memory_retrieve() { " GUEST_SHELL_HELPER " retrieve anchors \"$1\"; }\n";

struct shell {
    int stdin_fd;       /* the write end of bash's standard input */
    int status_pipe[2]; /* bash writes $? to it after each call */
    int pidfd;
};

static bool start_shell(struct shell *shell)
{
    char *argv[] = {"bash", "--noprofile", "--norc", nullptr};
    posix_spawn_file_actions_t actions;
    int stdin_pipe[2];
    pid_t pid;

    if (fcntl(GUEST_CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0 || pipe2(stdin_pipe, O_CLOEXEC) < 0 ||
        pipe2(shell->status_pipe, O_CLOEXEC) < 0 || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, stdin_pipe[0], STDIN_FILENO) ||
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) ||
        posix_spawnp(&pid, argv[0], &actions, nullptr, argv, environ))
        return false;
    sys_close(&stdin_pipe[0]);
    shell->stdin_fd = stdin_pipe[1];
    return sys_store_fd(&shell->pidfd, SYS(pidfd_open, pid)) >= 0 &&
           sys_write_all(shell->stdin_fd, PRELUDE, strlen(PRELUDE)) == 0;
}

/* Runs one call and reads $? into status. Returns false if bash has exited.
 *
 * Bash opens fds through /proc, and only for the duration of the call. The command that prints $?
 * is on a separate line, because some errors make bash discard the rest of a line. */
static bool run_call(const struct shell *shell, const int *fds, char *status, size_t status_size)
{
    struct pollfd poll_fds[] = {{shell->status_pipe[0], POLLIN, 0}, {shell->pidfd, POLLIN, 0}};
    int pid = getpid();

    if (dprintf(shell->stdin_fd,
                "\\builtin eval -- \"$(</proc/%d/fd/%d)\" </dev/null >|/proc/%d/fd/%d "
                "2>|/proc/%d/fd/%d\n"
                "\\builtin printf %%d \"$?\" >|/proc/%d/fd/%d\n",
                pid, fds[CALL_FD_CODE], pid, fds[CALL_FD_STDOUT], pid, fds[CALL_FD_STDERR], pid,
                shell->status_pipe[1]) < 0 ||
        poll(poll_fds, ARRAY_SIZE(poll_fds), -1) < 0 || !poll_fds[0].revents)
        return false;
    return read(shell->status_pipe[0], status, status_size - 1) > 0;
}

static int serve_calls(void)
{
    struct shell shell;
    sigset_t all_signals;
    int fds[MAX_PASSED_FDS];
    char call_kind;

    if (!start_shell(&shell))
        return EXIT_FAILURE;
    /* A signal that a script sends to its process group is meant for its jobs, not this driver. */
    if (sigfillset(&all_signals) < 0 || sigprocmask(SIG_BLOCK, &all_signals, nullptr) < 0)
        return EXIT_FAILURE;
    while (receive_with_fds(GUEST_CONTROL_FD, &call_kind, 1, fds) == 1) {
        char status[8] = "";
        if (!run_call(&shell, fds, status, sizeof status))
            return EXIT_FAILURE;
        close_fds(fds, MAX_PASSED_FDS);
        if (dprintf(GUEST_CONTROL_FD, "%c %zu\n%s", REPLY_EXIT_STATUS, strlen(status), status) < 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static char *quote_json_string(const char *text)
{
    constexpr size_t escape_length = sizeof "\\u0000" - 1;
    char *quoted = allocate_zeroed(escape_length * strlen(text) + sizeof "\"\""), *end = quoted;

    *end++ = '"';
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < ' ' || *byte == '"' || *byte == '\\')
            end += snprintf(end, escape_length + 1, "\\u%04x", *byte);
        else
            *end++ = *byte;
    }
    *end = '"';
    return quoted;
}

/* Prints the response body. The value of "retrieve" is JSON text; any other is a plain string. */
static int send_bridge_request(const char *operation, const char *field, const char *value)
{
    AUTO_FREE char *quoted_value = quote_json_string(value);
    char buffer[16384], status_line[4];
    int fds[MAX_PASSED_FDS];
    ssize_t size = -1;

    alarm(BRIDGE_TIMEOUT_SECONDS);
    if (write(GUEST_BRIDGE_FD, "c", 1) == 1 &&
        receive_with_fds(GUEST_BRIDGE_FD, buffer, 1, fds) == 1 &&
        dprintf(fds[0], "{\"op\":\"%s\",\"%s\":%s}", operation, field,
                strcmp(operation, "retrieve") ? quoted_value : value) > 0 &&
        shutdown(fds[0], SHUT_WR) == 0 &&
        recv(fds[0], status_line, sizeof status_line, MSG_WAITALL) == sizeof status_line)
        while ((size = read(fds[0], buffer, sizeof buffer)) > 0)
            if (sys_write_all(STDOUT_FILENO, buffer, size) < 0)
                return EXIT_FAILURE;
    if (size < 0) {
        perror("memory bridge");
        return EXIT_FAILURE;
    }
    return puts("") < 0 || status_line[0] != '2';
}

int main(int argc, char **argv)
{
    return argc == 4 ? send_bridge_request(argv[1], argv[2], argv[3]) : serve_calls();
}
