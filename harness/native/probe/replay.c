/* Asks the kernel what a filter decides, without executing any call.
 *
 * A child first loads a guard filter that returns SECCOMP_RET_TRACE for every call, then the filter
 * under test. The kernel applies the stricter action, so each call that the filter allows stops in
 * the tracer, which cancels it. The child issues no call unless both filters were loaded. If the
 * tracer dies, the kernel kills the child, and TRACE without a tracer returns ENOSYS anyway. The
 * child is unprivileged, and never issues a call that the kernel exempts from seccomp.
 */
#include "probe.h"

#include <err.h>
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Distinguishes the guard's TRACE action from one of the filter under test. */
static constexpr uint32_t GUARD_DATA = 0xa5c3;
static constexpr uid_t NOBODY_ID = 65534;
static constexpr int SECCOMP_STOP = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
static constexpr int SYSCALL_STOP = SIGTRAP | 0x80;

enum decision { UNAVAILABLE, EXEMPT, ALLOWED, DENIED, KILLED, TRAPPED, TRACED, NOTIFIED };

static const char *const DECISION_NAMES[] = {"unavailable", "exempt", "allow", "errno",
                                             "kill",        "trap",   "trace", "notify"};

struct call_result {
    enum decision decision;
    long data; /* the error number, for DENIED */
};

/* In shared memory, because the child cannot use a system call to report anything. */
struct progress {
    size_t call_index;
    struct call_result results[];
};

struct replay {
    const struct sock_fprog *filter;
    const struct call *calls;
    size_t count;
    volatile struct progress *progress;
    int signal_fd;
    int listener_fd;
    pid_t child_pid;
};

static void drop_privileges(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct no_capabilities[_LINUX_CAPABILITY_U32S_3] = {};

    /* Only root may change identity, and a user namespace may not map NOBODY_ID. */
    if (setgroups(0, nullptr) == 0 && setresgid(NOBODY_ID, NOBODY_ID, NOBODY_ID) == 0 &&
        setresuid(NOBODY_ID, NOBODY_ID, NOBODY_ID) != 0 && errno != EINVAL)
        err(1, "cannot change to the unprivileged uid");
    /* Not dumpable, so that a kill action writes no core file. */
    if (syscall(SYS_capset, &header, no_capabilities) != 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0)
        err(1, "cannot drop privileges");
}

[[noreturn]] static void issue_calls(const struct replay *replay)
{
    struct sock_filter trace_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | GUARD_DATA);
    struct sock_fprog guard = {1, &trace_all};
    volatile struct progress *progress = replay->progress;

    if (ptrace(PTRACE_TRACEME, 0, 0, 0) != 0 || kill(getpid(), SIGSTOP) != 0)
        err(1, "cannot enable tracing of the child");
    drop_privileges();
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &guard) != 0)
        err(1, "cannot load a seccomp filter");
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                replay->filter) < 0)
        __builtin_trap();

    for (; progress->call_index < replay->count; progress->call_index++) {
        const struct call *call = &replay->calls[progress->call_index];
        volatile struct call_result *result = &progress->results[progress->call_index];

        if (is_exempt_from_seccomp(call)) {
            result->decision = EXEMPT;
        } else if (can_issue_call(call)) {
            long return_value = issue_call(call);

            if (result->decision == UNAVAILABLE)
                *result = (struct call_result){DENIED, -return_value};
        }
    }
    __builtin_trap();
}

static void record_decision(const struct replay *replay, enum decision decision, long data)
{
    if (replay->progress->call_index >= replay->count)
        errx(1, "the child issued more calls than were requested");
    replay->progress->results[replay->progress->call_index] = (struct call_result){decision, data};
}

static void resume_child(const struct replay *replay, enum __ptrace_request request)
{
    if (ptrace(request, replay->child_pid, 0, 0) != 0)
        err(1, "cannot resume the child");
}

static struct __ptrace_syscall_info get_syscall_info(const struct replay *replay)
{
    struct __ptrace_syscall_info info;

    if (ptrace(PTRACE_GET_SYSCALL_INFO, replay->child_pid, sizeof info, &info) < 0)
        err(1, "cannot read the child's system call");
    return info;
}

static void expect_stop(const struct replay *replay, int stop)
{
    int status;

    if (waitpid(replay->child_pid, &status, 0) < 0 || !WIFSTOPPED(status) || status >> 8 != stop)
        errx(1, "the child did not reach the ptrace stop %#x", (unsigned)stop);
}

/* Starts a child, and permits the only call that ever passes the guard: the one that loads the
 * filter under test. */
static void start_child(struct replay *replay)
{
    /* With a shared descriptor table, this process can use the listener that the child creates. */
    replay->child_pid = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (replay->child_pid < 0)
        err(1, "cannot start the child");
    if (replay->child_pid == 0)
        issue_calls(replay);

    expect_stop(replay, SIGSTOP);
    if (ptrace(PTRACE_SETOPTIONS, replay->child_pid, 0,
               PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD) != 0)
        err(1, "cannot trace the child");
    resume_child(replay, PTRACE_CONT);
    expect_stop(replay, SECCOMP_STOP);
    if (get_syscall_info(replay).seccomp.nr != SYS_seccomp)
        errx(1, "the child's first filtered call was not seccomp");
    resume_child(replay, PTRACE_SYSCALL);
    expect_stop(replay, SYSCALL_STOP);
    replay->listener_fd = (int)get_syscall_info(replay).exit.rval;
    if (replay->listener_fd < 0) {
        errno = -replay->listener_fd;
        err(1, "the kernel refused the filter");
    }
    resume_child(replay, PTRACE_CONT);
}

static void deny_notification(const struct replay *replay)
{
    struct seccomp_notif notification = {};

    if (ioctl(replay->listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &notification) != 0)
        err(1, "cannot read a notification");
    record_decision(replay, NOTIFIED, 0);

    struct seccomp_notif_resp response = {.id = notification.id, .error = -ENOSYS};
    if (ioctl(replay->listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0)
        err(1, "cannot respond to a notification");
}

/* Returns the child's next wait status, denying its notifications until then. */
static int wait_for_child(const struct replay *replay)
{
    for (;;) {
        struct pollfd events[] = {{replay->signal_fd, POLLIN, 0}, {replay->listener_fd, POLLIN, 0}};
        struct signalfd_siginfo signal;
        int status;
        pid_t waited_pid = waitpid(replay->child_pid, &status, WNOHANG);

        if (waited_pid > 0)
            return status;
        if (waited_pid < 0 || poll(events, 2, -1) < 0)
            err(1, "cannot wait for the child");
        if (events[0].revents && read(replay->signal_fd, &signal, sizeof signal) < 0)
            err(1, "cannot wait for the child");
        if (events[1].revents & POLLIN)
            deny_notification(replay);
    }
}

/* Traces one child until it has issued every call, or a call has killed it. */
static void trace_child(const struct replay *replay)
{
    int status;

    while (status = wait_for_child(replay), WIFSTOPPED(status)) {
        if (status >> 8 == SECCOMP_STOP) {
            uint32_t data = get_syscall_info(replay).seccomp.ret_data;

            if (!cancel_call(replay->child_pid))
                err(1, "cannot cancel a call");
            record_decision(replay, data == GUARD_DATA ? ALLOWED : TRACED, 0);
        } else if (WSTOPSIG(status) == SIGSYS) {
            record_decision(replay, TRAPPED, 0);
        } else if (WSTOPSIG(status) == SIGSEGV || replay->progress->call_index == replay->count) {
            /* All calls were issued, or this kernel was built without the call's ABI. */
            if (kill(replay->child_pid, SIGKILL) != 0 || waitpid(replay->child_pid, nullptr, 0) < 0)
                err(1, "cannot kill the child");
            return;
        }
        resume_child(replay, PTRACE_CONT);
    }
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGSYS)
        errx(1, "the child ended with wait status %#x", (unsigned)status);
    record_decision(replay, KILLED, 0);
}

static int open_sigchld_fd(void)
{
    sigset_t child_signal;
    int fd = -1;

    if (signal(SIGCHLD, SIG_DFL) != SIG_ERR && sigemptyset(&child_signal) == 0 &&
        sigaddset(&child_signal, SIGCHLD) == 0 &&
        sigprocmask(SIG_SETMASK, &child_signal, nullptr) == 0)
        fd = signalfd(-1, &child_signal, 0);
    if (fd < 0)
        err(1, "cannot create a signalfd for SIGCHLD");
    return fd;
}

void replay_calls(const struct sock_fprog *filter, const struct call *calls, size_t count)
{
    struct replay replay = {filter, calls, count, .signal_fd = open_sigchld_fd()};
    void *shared_memory =
        mmap(nullptr, sizeof(struct progress) + count * sizeof(struct call_result),
             PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared_memory == MAP_FAILED)
        err(1, "cannot map memory");
    replay.progress = shared_memory;
    do {
        start_child(&replay);
        trace_child(&replay);
        if (close(replay.listener_fd) != 0)
            err(1, "cannot close the listener");
    } while (++replay.progress->call_index < count);

    for (size_t i = 0; i < count; i++) {
        struct call_result result = replay.progress->results[i];

        printf("%s %ld\n", DECISION_NAMES[result.decision], result.data);
    }
}
