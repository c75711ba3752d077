"""Reference data about system calls: their risks, their equivalents, and argument widths."""

import stat
from dataclasses import dataclass
from enum import StrEnum

from stockade_audit.seccomp.abi import WORD_MASK
from stockade_audit.seccomp.terms import ArgumentCondition


class Severity(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


HIGH, MEDIUM, LOW = Severity.HIGH, Severity.MEDIUM, Severity.LOW

CLONE_THREAD = 0x0001_0000
CLONE_NAMESPACES = 0x7E02_0000
CLONE_NEWTIME = 0x80  # for unshare; in clone this bit belongs to the exit signal
AF_UNIX, AF_INET, AF_INET6, AF_NETLINK = 1, 2, 10, 16
TIOCSTI, TIOCLINUX = 0x5412, 0x541C
PR_SET_SECCOMP = 22
ADDR_NO_RANDOMIZE, READ_IMPLIES_EXEC = 0x0004_0000, 0x0040_0000
SYS_SOCKET = 1  # an operation of socketcall


@dataclass(frozen=True)
class SyscallRisk:
    severity: Severity
    calls: str  # system call names, separated by spaces
    ability: str  # completes "NAME lets a program ..."
    impact: str
    # Layers, separated by spaces, any one of which mitigates the risk. None does if the risk is
    # kernel attack surface, which only seccomp reduces.
    mitigating_layers: str = ""
    conditions: tuple[ArgumentCondition, ...] = ()  # a conjunction


def _make_equality(index: int, value: int) -> ArgumentCondition:
    """Return the condition that the low 32 bits of argument `index` equal `value`."""
    return ArgumentCondition(index, "==", value, WORD_MASK)


_COMMON_FAMILIES = (AF_UNIX, AF_INET, AF_INET6, AF_NETLINK)
_TERMINAL_IMPACT = (
    "Input injected into a terminal runs in the caller's shell once the program has ended."
)
_NAMESPACE_IMPACT = (
    "A new user namespace grants every capability inside it, which exposes mounts, netfilter and "
    "other kernel code that otherwise requires root."
)
_NETWORK_IMPACT = (
    "It can reach other hosts and the services on loopback, such as a judge's database."
)
_FILTER_STACKING_IMPACT = (
    "Its filter takes precedence over a notification, so it can hide a forbidden call's verdict."
)

RISKS = (
    SyscallRisk(
        HIGH,
        "ptrace process_vm_readv process_vm_writev pidfd_getfd process_madvise",
        "reach into other processes",
        "It can read, change or take descriptors from any process of its uid that it can see.",
        "pid user landlock",
    ),
    SyscallRisk(
        HIGH,
        "mount umount umount2 pivot_root chroot fsopen fsconfig fsmount fspick move_mount "
        "open_tree open_tree_attr mount_setattr",
        "change mounts or its root",
        "With a capability, even one from a user namespace, it can expose hidden files.",
        "user",
    ),
    SyscallRisk(
        HIGH, "setns", "join namespaces", "A leaked descriptor lets it join the host's.", "user"
    ),
    SyscallRisk(
        HIGH,
        "unshare",
        "make namespaces",
        _NAMESPACE_IMPACT,
        "user",
        (ArgumentCondition(0, "!=", 0, CLONE_NAMESPACES | CLONE_NEWTIME),),
    ),
    SyscallRisk(
        HIGH,
        "clone",
        "make namespaces",
        _NAMESPACE_IMPACT,
        "user",
        (ArgumentCondition(0, "!=", 0, CLONE_NAMESPACES),),
    ),
    SyscallRisk(
        HIGH,
        "clone3",
        "clone with any flags",
        "Its flags are in memory, where no filter can read them. Refused with ENOSYS, it makes "
        "libc fall back to clone.",
        "user",
    ),
    SyscallRisk(
        HIGH,
        "io_uring_setup io_uring_enter io_uring_register",
        "use io_uring",
        "A ring opens files and sockets without making a system call, so no filter sees it.",
    ),
    SyscallRisk(
        HIGH,
        "bpf perf_event_open userfaultfd",
        "reach kernel code that exploits favour",
        "Depending on sysctls these need no privilege, and no namespace hides them.",
    ),
    SyscallRisk(
        HIGH,
        "add_key request_key keyctl",
        "use the kernel's keyrings",
        "Keys outlive the process, and are shared with every process of the same uid.",
        "user",
    ),
    SyscallRisk(
        HIGH,
        "init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff "
        "iopl ioperm acct settimeofday clock_settime clock_settime64 stime quotactl quotactl_fd "
        "syslog vhangup",
        "administer the host",
        "Only a missing capability or a sysctl then keeps it from the kernel, clock or hardware.",
        "user",
    ),
    SyscallRisk(
        HIGH,
        "open_by_handle_at",
        "open files by handle",
        "With CAP_DAC_READ_SEARCH it opens any file of a visible file system, without a path.",
        "user",
    ),
    SyscallRisk(
        HIGH,
        "ioctl",
        "type into a terminal",
        _TERMINAL_IMPACT,
        "mount landlock",
        (_make_equality(1, TIOCSTI),),
    ),
    SyscallRisk(
        HIGH,
        "ioctl",
        "paste on a console",
        _TERMINAL_IMPACT,
        "mount landlock",
        (_make_equality(1, TIOCLINUX),),
    ),
    SyscallRisk(
        HIGH,
        "socket",
        "open IPv4 sockets",
        _NETWORK_IMPACT,
        "network",
        (_make_equality(0, AF_INET),),
    ),
    SyscallRisk(
        HIGH,
        "socket",
        "open IPv6 sockets",
        _NETWORK_IMPACT,
        "network",
        (_make_equality(0, AF_INET6),),
    ),
    SyscallRisk(
        HIGH,
        "socket",
        "open Unix sockets",
        "It can reach daemons and other runs, through abstract names and visible socket files.",
        "network",
        (_make_equality(0, AF_UNIX),),
    ),
    SyscallRisk(
        HIGH,
        "socket",
        "open netlink sockets",
        "It can list the network's configuration, and reach netfilter's code.",
        "network",
        (_make_equality(0, AF_NETLINK),),
    ),
    SyscallRisk(
        HIGH,
        "socket",
        "open sockets of rare families",
        "AF_VSOCK leaves a network namespace, and rare protocols load little-tested kernel code.",
        conditions=tuple(_make_equality(0, family).make_negation() for family in _COMMON_FAMILIES),
    ),
    SyscallRisk(
        HIGH,
        "socketcall",
        "open sockets of any family",
        "Its arguments are in memory, where no filter can read them.",
        conditions=(_make_equality(0, SYS_SOCKET),),
    ),
    SyscallRisk(
        MEDIUM,
        "execve execveat",
        "run other programs",
        "It can run any visible executable.",
        "mount landlock",
    ),
    SyscallRisk(
        MEDIUM,
        "fork vfork",
        "start processes",
        "It can create unlimited processes.",
        "cgroup rlimit",
    ),
    SyscallRisk(
        MEDIUM,
        "clone",
        "start processes",
        "It can create unlimited processes.",
        "cgroup rlimit",
        (ArgumentCondition(0, "==", 0, CLONE_THREAD),),
    ),
    SyscallRisk(
        MEDIUM,
        "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal",
        "send signals",
        "It can kill any process of its uid that it can see.",
        "pid user",
    ),
    SyscallRisk(
        MEDIUM,
        "shmget msgget semget mq_open ipc",
        "make System V or POSIX IPC objects",
        "They outlive the process, consume memory, and let runs communicate.",
        "ipc",
    ),
    SyscallRisk(
        MEDIUM,
        "setuid setgid setreuid setregid setresuid setresgid setfsuid setfsgid setgroups capset",
        "change its identity",
        "With a capability it becomes another user.",
        "user",
    ),
    *(
        SyscallRisk(
            MEDIUM,
            call,
            "make device files",
            "With CAP_MKNOD it can create a node for a disk or for kernel memory.",
            "user landlock mount",
            # The mask makes this match S_IFBLK too.
            (ArgumentCondition(mode_index, "==", stat.S_IFCHR, 0o170000 & ~stat.S_IFDIR),),
        )
        for call, mode_index in (("mknod", 1), ("mknodat", 2))
    ),
    SyscallRisk(
        MEDIUM,
        "modify_ldt vm86 vm86old vmsplice fanotify_init uselib",
        "reach kernel code that few programs need",
        "Rarely used kernel code is rarely tested, and no namespace hides it.",
    ),
    SyscallRisk(
        MEDIUM,
        "personality",
        "weaken its own hardening",
        "It can turn off address randomisation, or make readable memory executable.",
        conditions=(
            ArgumentCondition(0, "!=", 0, ADDR_NO_RANDOMIZE | READ_IMPLIES_EXEC),
            _make_equality(0, WORD_MASK).make_negation(),
        ),
    ),
    SyscallRisk(LOW, "seccomp", "load filters", _FILTER_STACKING_IMPACT),
    SyscallRisk(
        LOW,
        "prctl",
        "load filters",
        _FILTER_STACKING_IMPACT,
        conditions=(_make_equality(0, PR_SET_SECCOMP),),
    ),
)
HIGH_RISK_CALLS = {name for risk in RISKS if risk.severity is HIGH for name in risk.calls.split()}

_OPEN_CALLS = "open openat openat2"
# Blocking the key has no effect while one of the calls in its value is allowed.
EQUIVALENT_CALLS = {
    "open": f"{_OPEN_CALLS} creat io_uring_setup",
    "openat": f"{_OPEN_CALLS} creat io_uring_setup",
    "openat2": "io_uring_setup",
    "creat": _OPEN_CALLS,
    "clone": "clone3",
    "fork": "vfork clone clone3",
    "vfork": "fork clone clone3",
    "unshare": "clone clone3",
    "execve": "execveat",
    "execveat": "execve",
    "socket": "socketcall io_uring_setup",
    "connect": "socketcall io_uring_setup",
    "bind": "socketcall io_uring_setup",
    "accept": "accept4 socketcall io_uring_setup",
    "ptrace": "process_vm_writev pidfd_getfd",
    "kill": "tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal",
    "mount": "fsmount move_mount",
    "chroot": "pivot_root",
    "init_module": "finit_module",
    "kexec_load": "kexec_file_load",
    "chmod": "fchmodat fchmodat2",
    "fchmodat": "chmod fchmodat2",
    "chown": "lchown fchownat",
    "link": "linkat io_uring_setup",
    "symlink": "symlinkat io_uring_setup",
    "unlink": "unlinkat io_uring_setup",
    "rename": "renameat renameat2 io_uring_setup",
    "mkdir": "mkdirat io_uring_setup",
    "mknod": "mknodat",
    "setxattr": "lsetxattr fsetxattr setxattrat",
    "setrlimit": "prlimit64",
    "mprotect": "pkey_mprotect",
    "setuid": "setreuid setresuid",
    "settimeofday": "clock_settime",
}

# Indexes of commonly filtered arguments that the kernel truncates to 32 bits or fewer.
ARGUMENTS_32_BIT = {
    name: indexes
    for indexes, names in {
        (0,): "read write readv writev pread64 pwrite64 close dup fstat fsync ftruncate fchdir "
        "getdents64 personality prctl arch_prctl clone keyctl setuid setgid setrlimit getrlimit "
        "clock_gettime clock_settime sched_setaffinity sched_getaffinity rt_sigaction "
        "socketcall syslog userfaultfd exit exit_group",
        (1,): "chmod mkdir creat access umount2 memfd_create pipe2 eventfd2",
        (2,): "madvise getrandom shmget mprotect pkey_mprotect",
        (0, 1): "ioctl fcntl kill tkill dup2 fchmod flock prlimit64 sched_setscheduler setns "
        "setpgid fallocate listen shutdown seccomp clock_nanosleep",
        (0, 2): "lseek connect bind sendmsg recvmsg fchmodat mkdirat bpf",
        (0, 3): "sendto recvfrom accept4",
        (1, 2): "open futex mknod chown",
        (0, 1, 2): "socket socketpair setsockopt getsockopt tgkill dup3 setpriority setresuid",
        (2, 3, 4): "mmap",
        (0, 2, 3): "openat mknodat fchmodat2",
    }.items()
    for name in names.split()
}

# Indexes of arguments of which the kernel reads all 64 bits: addresses, lengths and offsets.
ARGUMENTS_64_BIT = {
    name: indexes
    for indexes, names in {
        (0,): "execve open brk chdir chroot",
        (1,): "execveat openat lseek ftruncate truncate ptrace",
        (0, 1): "mprotect munmap madvise mlock pkey_mprotect",
        (1, 2): "read write sendto recvfrom",
        (2, 3): "prlimit64 fallocate",
        (0, 1, 2): "mremap",
        (1, 2, 3): "pread64 pwrite64",
        (0, 1, 5): "mmap",
    }.items()
    for name in names.split()
}
