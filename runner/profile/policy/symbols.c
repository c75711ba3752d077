#include "profile/policy/symbols.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/macros.h"

static constexpr int MAX_NAMED_ERRNO = 255;

/* These tables contain no pointers, because a static PIE relocates each one at startup. */
// clang-format off
#define C(name) {#name, (name)}
static const struct {
    char name[24];
    int64_t value;
} constants[] = {
    C(AF_UNIX), C(AF_INET), C(AF_INET6), C(AF_NETLINK), C(AF_PACKET), C(AF_VSOCK), C(SOCK_STREAM),
    C(SOCK_DGRAM), C(SOCK_SEQPACKET), C(SOCK_RAW), C(SOCK_CLOEXEC), C(SOCK_NONBLOCK), C(SOL_SOCKET),
    C(SO_TYPE), C(SO_SNDBUF), C(SO_RCVBUF), C(AT_FDCWD), C(AT_EMPTY_PATH), C(AT_SYMLINK_NOFOLLOW),
    C(O_ACCMODE), C(O_RDONLY), C(O_WRONLY), C(O_RDWR), C(O_CREAT), C(O_EXCL), C(O_TRUNC),
    C(O_APPEND), C(O_NONBLOCK), C(O_ASYNC), C(O_DIRECTORY), C(O_NOFOLLOW), C(O_CLOEXEC), C(O_PATH),
    C(O_TMPFILE), C(S_IFMT), C(S_IFREG), C(S_IFIFO), C(S_IFSOCK), C(S_IFCHR), C(S_IFBLK),
    C(S_ISUID), C(S_ISGID), C(CLONE_VM), C(CLONE_FS), C(CLONE_FILES), C(CLONE_SIGHAND),
    C(CLONE_PIDFD), C(CLONE_PTRACE), C(CLONE_VFORK), C(CLONE_PARENT), C(CLONE_THREAD),
    C(CLONE_UNTRACED), C(CLONE_NEWNS), C(CLONE_NEWCGROUP), C(CLONE_NEWUTS), C(CLONE_NEWIPC),
    C(CLONE_NEWUSER), C(CLONE_NEWPID), C(CLONE_NEWNET), C(F_DUPFD), C(F_DUPFD_CLOEXEC), C(F_GETFD),
    C(F_SETFD), C(F_GETFL), C(F_SETFL), C(F_GETLK), C(F_SETLK), C(F_SETLKW), C(F_OFD_GETLK),
    C(F_OFD_SETLK), C(F_OFD_SETLKW), C(F_SETOWN), C(F_SETLEASE), C(F_GETLEASE), C(F_NOTIFY),
    C(F_GETPIPE_SZ), C(F_SETPIPE_SZ), C(F_ADD_SEALS), C(F_GET_SEALS), C(FUTEX_WAIT), C(FUTEX_WAKE),
    C(FUTEX_REQUEUE), C(FUTEX_CMP_REQUEUE), C(FUTEX_WAKE_OP), C(FUTEX_LOCK_PI), C(FUTEX_UNLOCK_PI),
    C(FUTEX_WAIT_BITSET), C(FUTEX_WAKE_BITSET), C(FUTEX_PRIVATE_FLAG), C(FUTEX_CLOCK_REALTIME),
    C(TCGETS), C(TCSETS), C(TCSETSW), C(TCSETSF), C(TIOCGWINSZ), C(TIOCGPGRP), C(TIOCSPGRP),
    C(TIOCSCTTY), C(TIOCSTI), C(TIOCLINUX), C(TIOCSETD), C(TIOCCONS), C(FIONREAD), C(FIONBIO),
    C(FIOCLEX), C(FIONCLEX), C(PROT_NONE), C(PROT_READ), C(PROT_WRITE), C(PROT_EXEC), C(MAP_SHARED),
    C(MAP_PRIVATE), C(MAP_FIXED), C(MAP_ANONYMOUS), C(MAP_NORESERVE), C(MAP_HUGETLB), C(MAP_LOCKED),
    C(MADV_NORMAL), C(MADV_RANDOM), C(MADV_SEQUENTIAL), C(MADV_WILLNEED), C(MADV_DONTNEED),
    C(MADV_FREE), C(MADV_DONTFORK), C(MADV_DOFORK), C(MADV_HUGEPAGE), C(MADV_NOHUGEPAGE),
    C(MADV_DONTDUMP), C(MADV_DODUMP), C(MADV_WIPEONFORK), C(PR_SET_NAME), C(PR_GET_NAME),
    C(PR_SET_SECCOMP), C(PR_GET_SECCOMP), C(PR_SET_NO_NEW_PRIVS), C(PR_GET_NO_NEW_PRIVS),
    C(PR_SET_DUMPABLE), C(PR_GET_DUMPABLE), C(PR_SET_PDEATHSIG), C(PR_SET_PTRACER),
    C(PR_SET_CHILD_SUBREAPER), C(PR_CAPBSET_READ), C(PR_SET_TIMERSLACK), C(PR_SET_VMA),
    C(PR_SVE_GET_VL),
    C(RLIMIT_AS), C(RLIMIT_CORE), C(RLIMIT_CPU), C(RLIMIT_FSIZE), C(RLIMIT_NOFILE), C(RLIMIT_NPROC),
    C(RLIMIT_STACK), C(SIGABRT), C(SIGCHLD), C(SIGINT), C(SIGKILL), C(SIGSTOP), C(SIGTERM),
    C(PTRACE_ATTACH), C(PTRACE_SEIZE),
};

/* widths has one letter per argument: "i" if the kernel reads only the low 32 bits, regardless of
 * the declared type (the flags of clone and mmap are declared long), and "l" if it reads all 64.
 * Arguments whose type depends on another argument are omitted. */
static const struct {
    char syscall_name[24];
    char widths[8];
} signatures[] = {
    {"access", "li"}, {"chmod", "li"}, {"clone", "illll"}, {"close", "i"}, {"creat", "li"},
    {"dup", "i"}, {"dup2", "ii"}, {"dup3", "iii"}, {"execve", "lll"}, {"execveat", "illli"},
    {"exit", "i"}, {"exit_group", "i"}, {"faccessat", "ili"}, {"fallocate", "iill"},
    {"fchmod", "ii"}, {"fchmodat", "ili"}, {"fcntl", "ii"}, {"flock", "ii"}, {"ftruncate", "il"},
    {"futex", "lii"}, {"getpriority", "ii"}, {"getrandom", "lli"}, {"getsockopt", "iiill"},
    {"ioctl", "ii"}, {"kill", "ii"}, {"landlock_restrict_self", "ii"}, {"lseek", "ili"},
    {"madvise", "lli"}, {"memfd_create", "li"}, {"mkdir", "li"}, {"mkdirat", "ili"},
    {"mknod", "lii"}, {"mknodat", "ilii"}, {"mmap", "lliiil"}, {"mprotect", "lli"}, {"open", "lii"},
    {"openat", "ilii"}, {"personality", "i"}, {"pipe2", "li"}, {"prctl", "i"},
    {"prlimit64", "iill"}, {"read", "ill"}, {"sched_getaffinity", "iil"},
    {"sched_setaffinity", "iil"}, {"sendto", "illili"},
    {"setpriority", "iii"}, {"setresgid", "iii"}, {"ptrace", "l"},
    {"setresuid", "iii"}, {"setrlimit", "il"}, {"setsockopt", "iiili"}, {"socket", "iii"},
    {"socketpair", "iiil"}, {"tgkill", "iii"}, {"tkill", "ii"}, {"unshare", "i"}, {"write", "ill"},
};
// clang-format on

bool symbols_find_constant(const char *name, size_t name_length, uint64_t *value)
{
    for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
        if (strlen(constants[i].name) == name_length &&
            strncasecmp(constants[i].name, name, name_length) == 0) {
            *value = (uint64_t)constants[i].value;
            return true;
        }
    }
    return false;
}

int symbols_find_errno(const char *name)
{
    if (strcasecmp(name, "ENOTSUP") == 0)
        name = "EOPNOTSUPP";
    if (strcasecmp(name, "EWOULDBLOCK") == 0)
        name = "EAGAIN";
    for (int number = 1; number <= MAX_NAMED_ERRNO; number++) {
        const char *errno_name = strerrorname_np(number);

        if (errno_name && strcasecmp(errno_name, name) == 0)
            return number;
    }
    return -1;
}

unsigned symbols_get_argument_width(const char *syscall_name, size_t argument_index)
{
    for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
        if (strcmp(signatures[i].syscall_name, syscall_name) == 0 &&
            signatures[i].widths[argument_index])
            return signatures[i].widths[argument_index] == 'i' ? 32 : 64;
    return 0;
}
