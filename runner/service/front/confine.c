#include "service/front/confine.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/error.h"
#include "common/macros.h"
#include "service/shared/allocation.h"

/* None of these opens a file, starts a process or signals another process. A system call that is in
 * neither this list nor conditional_rules fails with EPERM. */
static const char *const ALLOWED_SYSCALLS[] = {
    /* open descriptors, pipes and memfds */
    "read", "readv", "pread64", "write", "writev", "pwrite64", "close", "fcntl", "fstat",
    "newfstatat", "fchmod", "pipe2", "memfd_create",
    /* the event loop */
    "epoll_ctl", "epoll_wait", "epoll_pwait", "poll", "ppoll",
    /* sockets to clients, the broker, the bridge's upstream server and name servers */
    "accept4", "connect", "shutdown", "sendto", "recvfrom", "sendmsg", "recvmsg", "getsockname",
    "getpeername", "getsockopt", "setsockopt",
    /* the C library */
    "brk", "munmap", "mremap", "madvise", "futex", "getrandom", "getpid", "gettid", "clock_gettime",
    "gettimeofday", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack",
    "restart_syscall", "exit", "exit_group"};

static bool load_seccomp_filter(struct stockade_error *error)
{
    constexpr int socket_type_mask = 0xf; /* excludes flags such as SOCK_CLOEXEC */
    const struct {
        const char *name;
        struct scmp_arg_cmp condition;
    } conditional_rules[] = {
        {"socket", SCMP_A0(SCMP_CMP_EQ, AF_INET, 0)},
        {"socket", SCMP_A0(SCMP_CMP_EQ, AF_INET6, 0)},
        {"socketpair", SCMP_A1(SCMP_CMP_MASKED_EQ, socket_type_mask, SOCK_STREAM)},
        {"socketpair", SCMP_A1(SCMP_CMP_MASKED_EQ, socket_type_mask, SOCK_SEQPACKET)},
        {"ioctl", SCMP_A1(SCMP_CMP_EQ, FIONREAD, 0)},
        {"mmap", SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)},
        {"mprotect", SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0)},
        {"tgkill", SCMP_A0(SCMP_CMP_EQ, getpid(), 0)}, /* for abort */
    };
    scmp_filter_ctx filter = abort_if_null(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
    int status = 0;

    for (size_t i = 0; status == 0 && i < ARRAY_SIZE(ALLOWED_SYSCALLS); i++)
        status = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
                                  seccomp_syscall_resolve_name(ALLOWED_SYSCALLS[i]), 0);
    for (size_t i = 0; status == 0 && i < ARRAY_SIZE(conditional_rules); i++)
        status = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW,
                                        seccomp_syscall_resolve_name(conditional_rules[i].name), 1,
                                        &conditional_rules[i].condition);
    if (status == 0)
        status = seccomp_load(filter);
    seccomp_release(filter);
    return check_status(status) ||
           error_set_errno(error, "cannot load the seccomp filter of the HTTP process");
}

static bool drop_root(const char *user_name, struct stockade_error *error)
{
    const struct passwd *user = getpwnam(user_name);

    if (!user || user->pw_uid == 0 || user->pw_gid == 0)
        return error_set(error, "STOCKADE_USER: %s is not an unprivileged user", user_name);
    /* This directory always exists, and no file in it can be created or executed. */
    if (chroot("/proc/self/fdinfo") < 0 || chdir("/") < 0)
        return error_set_errno(error, "cannot chroot the HTTP process");
    return (setgroups(0, nullptr) == 0 &&
            setresgid(user->pw_gid, user->pw_gid, user->pw_gid) == 0 &&
            setresuid(user->pw_uid, user->pw_uid, user->pw_uid) == 0) ||
           error_set_errno(error, "cannot switch to user %s", user_name);
}

bool confine_front(const struct config *config, pid_t broker_pid, struct stockade_error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct no_capabilities[_LINUX_CAPABILITY_U32S_3] = {};

    tzset(); /* its first call opens a file */
    if (geteuid() == 0 && !drop_root(config->front_user, error))
        return false;
    /* A change of credentials clears the parent-death signal, so that is set last. */
    if (syscall(SYS_capset, &header, no_capabilities) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        prctl(PR_SET_NAME, "stockaded-http") < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return error_set_errno(error, "cannot drop the HTTP process's privileges");
    if (getppid() != broker_pid)
        return error_set(error, "the broker has exited");
    return load_seccomp_filter(error);
}
