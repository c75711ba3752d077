#include "lib/child/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/child/procfs.h"

long reaper_prepare(const struct sandbox_config *config, struct shared_state *shared)
{
    /* PID 1 inherits orphans anyway. The pid is verified because kill(-1) relies on it. */
    if (config_has_layer(config, STOCKADE_LAYER_PID))
        return SYS(getpid) == 1 ? 0 : -EINVAL;
    TRY(SYS(prctl, PR_SET_CHILD_SUBREAPER, 1));
    return sys_store_fd(&shared->children_list_fd,
                        sys_open(config->host.proc_fd, "thread-self/children", O_RDONLY, 0));
}

/* Returns the reaped pid, or 0 if options has WNOHANG and no child has exited. If that child was
 * the program but the clock cannot be read, shared->ended_ns stays 0. */
static long reap_child(struct shared_state *shared, int options)
{
    int wait_status = 0;
    long pid = SYS(wait4, -1, &wait_status, options | __WALL, nullptr);

    if (pid > 0 && pid == shared->program_pid && !shared->ended_ns) {
        long now_ns = sys_get_monotonic_ns();
        shared->ended_ns = now_ns < 0 ? 0 : (uint64_t)now_ns;
        shared->wait_status = wait_status;
    }
    return pid;
}

long reaper_wait_for_program(const struct sandbox_config *config, struct shared_state *shared)
{
    const uint64_t sigchld_mask = 1U << (SIGCHLD - 1);
    bool is_pid_1 = config_has_layer(config, STOCKADE_LAYER_PID);

    /* Without a pid namespace, init must outlive the supervisor in order to kill the program. */
    if (!is_pid_1)
        TRY(SYS(prctl, PR_SET_PDEATHSIG, SIGCHLD));
    while (!shared->ended_ns && !shared->stop_requested) {
        long status = SYS(rt_sigtimedwait, &sigchld_mask, nullptr, nullptr, sizeof sigchld_mask);
        if (status < 0 && status != -EINTR)
            return status;
        if (!is_pid_1 && SYS(getppid) != config->supervisor_pid)
            break;
        /* Reaping the program removes its schedstat file, and any of these children may be it. */
        procfs_update_run_queue_wait(shared, shared->started_ns, &shared->run_queue_wait_ns);
        do {
            TRY(status = reap_child(shared, WNOHANG));
            if (status == shared->program_pid && !shared->ended_ns)
                return -ETIME;
        } while (status > 0 && !shared->ended_ns && !shared->stop_requested);
    }
    return 0;
}

static void kill_children(const struct shared_state *shared)
{
    char pid_list[4096];
    siginfo_t child;

    (void)sys_read_text(shared->children_list_fd, pid_list, sizeof pid_list);
    for (const char *cursor = pid_list; *cursor;) {
        uint64_t pid = sys_parse_decimal(&cursor);
        /* The list may be truncated, or hold the pids of another namespace. waitid confirms that
         * pid is a child of init. */
        if (pid && SYS(waitid, P_PID, pid, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            (void)SYS(kill, pid, SIGKILL);
    }
}

/* If the launcher were killed while it loads the filter, the listener would leak into the caller's
 * descriptor table with an unknown number. The launcher does not block before that step. */
static void wait_for_listener(const struct sandbox_config *config,
                              const struct shared_state *shared)
{
    const struct timespec poll_interval = {.tv_nsec = 20'000};

    while (config_has_layer(config, STOCKADE_LAYER_SECCOMP) && shared->launcher_shares_memory &&
           shared->seccomp_listener_fd < 0)
        (void)SYS(nanosleep, &poll_interval, nullptr);
}

void reaper_kill_all(const struct sandbox_config *config, struct shared_state *shared)
{
    bool is_pid_1 = config_has_layer(config, STOCKADE_LAYER_PID);

    if (!shared->program_pid)
        return;
    wait_for_listener(config, shared);
    /* kill(-1) iterates over every process of the host, so it is skipped if no child is left. */
    long status = reap_child(shared, WNOHANG);
    if (is_pid_1 && status != -ECHILD)
        (void)SYS(kill, -1, SIGKILL);
    while (status >= 0 || status == -EINTR) {
        if (!is_pid_1)
            kill_children(shared);
        status = reap_child(shared, 0);
    }
    if (!config_has_layer(config, STOCKADE_LAYER_CGROUP))
        (void)SYS(getrusage, RUSAGE_CHILDREN, &shared->children_usage);
}
