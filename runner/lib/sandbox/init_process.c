#include "lib/sandbox/init_process.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/macros.h"
#include "lib/child/setup.h"
#include "lib/child/synchronization.h"
#include "lib/layers/remedy.h"

static constexpr int EXIT_TIMEOUT_MS = 1000;

/* A scheduler that packs tasks onto few cores would delay init until the supervisor sleeps. Init
 * starts no child before STAGE_SLOT_READY, so no process inherits the temporary affinity. */
static long migrate_to_other_core(pid_t pid)
{
    cpu_set_t allowed_cores;
    int current_core = sched_getcpu();

    if (current_core < 0 || sched_getaffinity(0, sizeof allowed_cores, &allowed_cores) < 0)
        return 0;
    cpu_set_t other_cores = allowed_cores;
    CPU_CLR((size_t)current_core, &other_cores);
    if (CPU_COUNT(&other_cores) == 0 ||
        SYS(sched_setaffinity, pid, sizeof other_cores, &other_cores) < 0)
        return 0;
    return SYS(sched_setaffinity, pid, sizeof allowed_cores, &allowed_cores);
}

bool init_spawn(struct sandbox *sandbox, struct stockade_error *error)
{
    struct sandbox_config *config = &sandbox->config;

    config->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (config->event_fd < 0)
        return error_set_errno(error, "cannot create an eventfd");

    /* With no exit signal, the caller's SIGCHLD handler and wait calls never see this child. */
    struct clone_args clone_args = {
        .flags = CLONE_VM | CLONE_FILES | CLONE_PIDFD,
        .pidfd = (uintptr_t)&sandbox->init_pidfd,
        .stack = (uintptr_t)config->stacks->init,
        .stack_size = sizeof config->stacks->init,
    };
    if (config_has_layer(config, STOCKADE_LAYER_PID))
        clone_args.flags |= CLONE_NEWPID;
    if (config_has_layer(config, STOCKADE_LAYER_USER) && config->host.is_rootless)
        clone_args.flags |= CLONE_NEWUSER;
    config->supervisor_pid = getpid();
    long pid = spawn_process(&clone_args, init_main, &sandbox->shared);
    if (check_status(pid))
        return check_status(migrate_to_other_core((pid_t)pid)) ||
               error_set_errno(error, "cannot restore the CPU affinity of the sandbox");
    sandbox->init_pidfd = -1;
    if (clone_args.flags & CLONE_NEWUSER)
        return error_set_errno(error, "cannot create a user namespace") ||
               append_layer_remedy(error, STOCKADE_LAYER_USER);
    if (clone_args.flags & CLONE_NEWPID)
        return error_set_errno(error, "cannot create a pid namespace") ||
               append_layer_remedy(error, STOCKADE_LAYER_PID);
    return error_set_errno(error, "cannot start the sandbox's init process");
}

bool init_report_failure(const struct sandbox *sandbox, struct stockade_error *error)
{
    const struct setup_failure *failure = &sandbox->shared.failure;

    errno = failure->error_number;
    if (!errno)
        return error_set(error, "the sandbox was killed from outside");
    error_set_errno(error, "cannot %s%s%s", failure->action, failure->object ? " " : "",
                    failure->object ? failure->object : "");
    if (failure->is_exec && errno == ENOENT)
        return error_append_remedy(error,
                                   "its interpreter or loader is not visible: choose a "
                                   "profile that includes it, or add it as a read-only path");
    if (failure->is_exec && errno == EACCES)
        return error_append_remedy(error, "make it readable and executable for all (chmod a+rx)");
    return failure->layer && append_layer_remedy(error, failure->layer);
}

bool init_wait_for_first_stage(struct sandbox *sandbox, struct stockade_error *error)
{
    struct pollfd poll_fds[] = {{sandbox->config.event_fd, POLLIN, 0},
                                {sandbox->init_pidfd, POLLIN, 0}};
    eventfd_t event_count = 0;

    while (!sandbox->shared.is_first_stage_done) {
        bool has_init_exited = poll_fds[1].revents;

        if (sandbox->shared.failure.error_number || has_init_exited)
            return init_report_failure(sandbox, error);
        if (poll(poll_fds, ARRAY_SIZE(poll_fds), 1) < 0 && errno != EINTR)
            return error_set_errno(error, "cannot wait for the sandbox");
        (void)eventfd_read(sandbox->config.event_fd, &event_count);
    }
    return true;
}

/* Init is blocked either on the stage futex or in sigtimedwait for SIGCHLD. */
void init_request_stop(struct sandbox *sandbox)
{
    sandbox->shared.stop_requested = true;
    futex_store_and_wake(&sandbox->shared.stage, STAGE_REQUEST_READY);
    (void)SYS(pidfd_send_signal, sandbox->init_pidfd, SIGCHLD, nullptr, 0);
}

void init_kill(const struct sandbox *sandbox)
{
    (void)SYS(pidfd_send_signal, sandbox->init_pidfd, SIGKILL, nullptr, 0);
}

void init_reap(struct sandbox *sandbox)
{
    siginfo_t exit_info;

    if (sandbox->init_pidfd < 0)
        return;
    if (!sandbox->shared.is_finished) {
        /* If init were killed during a step, it would leak descriptors into the caller's table and,
         * without a pid namespace, leave its children running. */
        init_request_stop(sandbox);
        (void)TEMP_FAILURE_RETRY(
            poll(&(struct pollfd){sandbox->init_pidfd, POLLIN, 0}, 1, EXIT_TIMEOUT_MS));
        init_kill(sandbox);
    }
    while (SYS(waitid, P_PIDFD, sandbox->init_pidfd, &exit_info, WEXITED | __WALL, nullptr) ==
           -EINTR)
        continue;
    /* Without a pid namespace, the launcher dies shortly after init, and uses *sandbox until then.
     */
    for (int waited_ms = 0; sandbox->shared.launcher_shares_memory && waited_ms < EXIT_TIMEOUT_MS;
         waited_ms++)
        (void)poll(nullptr, 0, 1);
    sys_close(&sandbox->init_pidfd);
}
