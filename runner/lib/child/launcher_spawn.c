#include "lib/child/launcher_spawn.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "lib/child/process.h"

struct launcher {
    void (*entry)(void *);
    struct shared_state *shared;
};

static long clone_launcher(const struct launcher *launcher, uint64_t extra_flags)
{
    struct shared_state *shared = launcher->shared;
    const struct sandbox_config *config = shared->config;
    struct clone_args clone_args = {
        .flags = CLONE_VM | CLONE_FILES | CLONE_CHILD_CLEARTID | CLONE_PARENT_SETTID | extra_flags,
        .child_tid = (uintptr_t)&shared->launcher_shares_memory,
        .parent_tid = (uintptr_t)&shared->program_pid,
        /* With CLONE_PARENT, the child inherits the exit signal of the calling process. */
        .exit_signal = extra_flags & CLONE_PARENT ? 0 : SIGCHLD,
        .stack = (uintptr_t)config->stacks->launcher,
        .stack_size = sizeof config->stacks->launcher,
    };

    if (config->cgroup_v2_fd >= 0) {
        clone_args.flags |= CLONE_INTO_CGROUP;
        clone_args.cgroup = (uint64_t)config->cgroup_v2_fd;
    }
    return spawn_process(&clone_args, launcher->entry, shared);
}

/* Exits with the errno of a failed clone, or with 0. */
CHILD_ENTRY static void vfork_helper_main(void *launcher)
{
    long status = clone_launcher(launcher, CLONE_VFORK | CLONE_PARENT);

    exit_process(status < 0 ? (int)-status : 0);
}

/* A write to oom_score_adj applies to every process that shares the writer's memory, including the
 * caller, unless the writer was created by vfork. Init cannot be suspended until the exec, so a
 * helper process makes the vfork. */
static long vfork_launcher(struct launcher *launcher)
{
    const struct timespec poll_interval = {.tv_nsec = 20'000};
    const struct shared_state *shared = launcher->shared;
    struct clone_args clone_args = {
        .flags = CLONE_VM | CLONE_FILES,
        .exit_signal = SIGCHLD,
        .stack = (uintptr_t)shared->config->stacks->vfork_helper,
        .stack_size = sizeof shared->config->stacks->vfork_helper,
    };
    long helper_pid = spawn_process(&clone_args, vfork_helper_main, launcher);

    TRY(helper_pid);
    while (!shared->program_pid) {
        siginfo_t helper = {};
        (void)SYS(nanosleep, &poll_interval, nullptr);
        TRY(SYS(waitid, P_PID, helper_pid, &helper, WEXITED | WNOHANG, nullptr));
        if (helper.si_pid && !shared->program_pid)
            return helper.si_code == CLD_EXITED && helper.si_status ? -helper.si_status : -ESRCH;
    }
    return 0;
}

long spawn_launcher(void (*entry)(void *), struct shared_state *shared)
{
    struct launcher launcher = {entry, shared};

    TRY(reset_signal_action(SIGCHLD));
    shared->init_pid = (pid_t)SYS(getpid);
    shared->launcher_shares_memory = true;

    long status =
        shared->config->resets_oom_score ? vfork_launcher(&launcher) : clone_launcher(&launcher, 0);
    if (status < 0)
        shared->launcher_shares_memory = false;
    return status;
}
