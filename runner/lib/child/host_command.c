/* exec resets a child's exit signal to SIGCHLD. The command is therefore the child of a helper
 * process, which never execs and has no exit signal. */
#include "lib/child/host_command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/sys.h"
#include "lib/child/process.h"

static constexpr size_t STACK_SIZE = 16384;

struct command {
    const char *const *argv;
    char *const *env;
    int output_fd;
    long status;
    char *stack;
};

CHILD_ENTRY static void command_main(void *argument)
{
    const struct command *command = argument;
    long output_fd = SYS(fcntl, command->output_fd, F_DUPFD, STDERR_FILENO + 1);

    if (output_fd >= 0 && SYS(dup3, output_fd, STDOUT_FILENO, 0) >= 0 &&
        SYS(dup3, output_fd, STDERR_FILENO, 0) >= 0 &&
        SYS(close_range, STDERR_FILENO + 1, ~0U, 0) >= 0 && unblock_signals() >= 0)
        (void)SYS(execve, command->argv[0], command->argv, command->env);
    exit_process(127);
}

/* Returns the child's wait status. */
static long spawn_and_wait(void (*entry)(void *), struct command *command, char *stack,
                           int exit_signal)
{
    struct clone_args clone_args = {
        .flags = CLONE_VM | CLONE_VFORK,
        .exit_signal = (uint64_t)exit_signal,
        .stack = (uintptr_t)stack,
        .stack_size = STACK_SIZE,
    };
    int wait_status = 0;
    long pid = spawn_process(&clone_args, entry, command);
    long status = -EINTR;

    TRY(pid);
    while (status == -EINTR)
        status = SYS(wait4, pid, &wait_status, __WALL, nullptr);
    return status < 0 ? status : wait_status;
}

CHILD_ENTRY static void helper_main(void *argument)
{
    struct command *command = argument;

    /* The command's process shares the caller's memory, so none of its handlers may run there. */
    command->status = reset_signal_actions();
    if (command->status >= 0)
        command->status = spawn_and_wait(command_main, command, command->stack, SIGCHLD);
    exit_process(0);
}

long run_host_command(const char *const *argv, char *const *env, char *output, size_t output_size)
{
    alignas(16) char helper_stack[STACK_SIZE];
    alignas(16) char command_stack[STACK_SIZE];
    AUTO_CLOSE int output_fd = -1;

    output[0] = '\0';
    TRY(sys_store_fd(&output_fd, SYS(memfd_create, "output", MFD_CLOEXEC)));

    struct command command = {argv, env, output_fd, -ECHILD, command_stack};
    TRY(spawn_and_wait(helper_main, &command, helper_stack, 0));
    TRY(sys_read_text(output_fd, output, output_size));
    return command.status;
}
