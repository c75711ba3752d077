#include "lib/child/inherited_state.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "lib/child/process.h"

/* Fails if the caller died before the signal was set. */
long set_init_death_signal(const struct sandbox_config *config, struct shared_state *)
{
    struct pollfd caller = {config->host.caller_pidfd, POLLIN, 0};
    const struct timespec zero_timeout = {};

    TRY(SYS(prctl, PR_SET_PDEATHSIG, SIGKILL));
    long ready_count = SYS(ppoll, &caller, 1, &zero_timeout, nullptr, 0);
    return ready_count > 0 ? -ESRCH : ready_count;
}

long set_cpu_affinity(const struct sandbox_config *config, struct shared_state *shared)
{
    cpu_set_t cores = {};

    if (config->launch.cpu < 0)
        return 0;
    CPU_SET((size_t)config->launch.cpu, &cores);
    return SYS(sched_setaffinity, shared->program_pid, sizeof cores, &cores);
}

/* With an oom_score_adj of -1000, the kernel could not kill the program at its memory limit. */
long reset_oom_score(const struct sandbox_config *config, struct shared_state *)
{
    char score[8];

    if (!config->resets_oom_score)
        return 0;
    long status = sys_write_file(config->host.proc_fd, "self/oom_score_adj", "0");
    if (status != -EACCES)
        return status;
    /* Only CAP_SYS_RESOURCE may go below a positive minimum that a privileged parent has set. A
     * positive value does not protect the program, so it can stay. */
    TRY(sys_read_file(config->host.proc_fd, "self/oom_score_adj", score, sizeof score));
    return score[0] == '-' ? status : 0;
}

/* No resource limit prevents a core dump to a socket, so the dump must contain no memory.
 * coredump_filter belongs to the address space, so this also clears the caller's. */
long clear_coredump_filter(const struct sandbox_config *config, struct shared_state *)
{
    if (!config->host.dumps_to_socket)
        return 0;
    return sys_write_file(config->host.proc_fd, "self/coredump_filter", "0");
}

/* Also resets the umask, and a real-time policy under which the program would starve the
 * supervisor. */
long leave_session(const struct sandbox_config *, struct shared_state *)
{
    const struct sched_param default_priority = {};
    long policy = SYS(sched_getscheduler, 0);

    TRY(policy);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        TRY(SYS(sched_setscheduler, 0, SCHED_OTHER, &default_priority));
    SYS(umask, 022);
    return SYS(setsid);
}

/* A change of uid clears the parent-death signal, so this step follows user_drop_privileges. */
long set_launcher_death_signal(const struct sandbox_config *, struct shared_state *shared)
{
    TRY(SYS(prctl, PR_SET_PDEATHSIG, SIGKILL));
    return SYS(getppid) == shared->init_pid ? 0 : -ESRCH;
}

long reset_signals(const struct sandbox_config *, struct shared_state *)
{
    TRY(reset_signal_actions());
    return unblock_signals();
}

long set_no_new_privileges(const struct sandbox_config *config, struct shared_state *)
{
    return config->layers ? SYS(prctl, PR_SET_NO_NEW_PRIVS, 1) : 0;
}
