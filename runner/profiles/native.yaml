version: 1
description: Compiled programs (C, C++, Rust). One process, with threads; no exec.

limits:
  cpu_time: 2s
  wall_time: 10s
  memory: 256M
  stack: 256M
  output: 64M
  processes: 64
  scratch: 64M

# Each path and device costs a mount in every run.
# Listing /etc/ld.so.cache also exposes the libraries that are registered in it.
paths: [/usr/lib, /usr/lib64, /lib, /lib64, /etc/ld.so.cache]
devices: [/dev/null, /dev/urandom]

env:
  PATH: /usr/local/bin:/usr/bin:/bin
  HOME: /box
  LANG: C.UTF-8

# The first matching rule applies. A system call that matches no rule kills the process; this covers
# fork, exec, ptrace, seccomp, namespaces, mounts, keyrings, System V IPC and credential changes.
syscalls:
  - allow: [read, write, readv, writev, pread64, pwrite64, preadv, pwritev, preadv2, pwritev2, lseek,
            close, close_range, dup, dup2, dup3, pipe, pipe2, fsync, fdatasync, ftruncate]
    reason: Work on descriptors that the program already holds.

  - allow: open
    when: {arg2: {mask: S_ISUID|S_ISGID, is: 0}}
    reason: Open the files that the mount and Landlock layers show.
  - allow: openat
    when: {arg3: {mask: S_ISUID|S_ISGID, is: 0}}
    reason: Open the files that the mount and Landlock layers show.
  - allow: [creat, chmod, fchmod]
    when: {arg1: {mask: S_ISUID|S_ISGID, is: 0}}
    reason: Set ordinary modes.
  - allow: fchmodat
    when: {arg2: {mask: S_ISUID|S_ISGID, is: 0}}
    reason: Set ordinary modes.
  - allow: open
    when: {arg1: {mask: O_CREAT|O_TMPFILE, is: [0, O_DIRECTORY]}}
    reason: When nothing is created the mode is unused, and may hold anything.
  - allow: openat
    when: {arg2: {mask: O_CREAT|O_TMPFILE, is: [0, O_DIRECTORY]}}
    reason: When nothing is created the mode is unused, and may hold anything.
  - refuse: [open, openat, creat, chmod, fchmod, fchmodat, chown, fchown, lchown, fchownat]
    errno: EPERM
    reason: No file gets a set-id mode or another owner.

  - allow: [stat, fstat, lstat, newfstatat, statx, statfs, fstatfs, access, faccessat, faccessat2,
            readlink, readlinkat, getdents, getdents64, getcwd, chdir, fchdir, umask]
    reason: Look around among the visible files.
  - allow: [mkdir, mkdirat, rmdir, rename, renameat, renameat2, unlink, unlinkat, link, linkat,
            symlink, symlinkat, truncate, utime, utimes, utimensat, futimesat]
    reason: Manage files in the writable directories.

  - allow: fcntl
    when: {arg1: [F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC, F_GETPIPE_SZ]}
    reason: Descriptor flags.
  - refuse: [fcntl, flock]
    errno: ENOLCK
    reason: Locks, leases and notices on a file that two runs can see would let them talk.

  - allow: ioctl
    when: {arg1: [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX]}
    reason: isatty, and descriptor flags.
  - kill: ioctl
    when: {arg1: [TIOCSTI, TIOCLINUX]}
    reason: These type into the caller's terminal.
  - refuse: ioctl
    errno: ENOTTY
    reason: Libraries try other requests and carry on without them.

  - allow: [brk, mmap, munmap, mremap, mprotect, msync]
    reason: Memory, which the cgroup limits.
  - allow: madvise
    when: {arg2: [MADV_DONTNEED, MADV_FREE, MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL,
                  MADV_WILLNEED, MADV_NOHUGEPAGE, MADV_DONTFORK, MADV_DONTDUMP]}
    reason: Allocators return memory and give hints.

  - allow: clone
    when:
      arg0:
        mask: CLONE_THREAD | CLONE_PTRACE | CLONE_UNTRACED | CLONE_NEWNS | CLONE_NEWCGROUP |
          CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET
        is: CLONE_THREAD
    reason: Threads, but no new process or namespace.
  - allow: [set_tid_address, set_robust_list, rseq, arch_prctl, sched_yield, exit, exit_group,
            restart_syscall]
    reason: The life of a thread.
  - allow: futex
    when: {arg1: {mask: FUTEX_PRIVATE_FLAG, is: FUTEX_PRIVATE_FLAG}}
    reason: Locks between threads.
  - allow: futex
    when: {arg1: {mask: ~FUTEX_CLOCK_REALTIME, is: [FUTEX_WAIT, FUTEX_WAKE, FUTEX_WAIT_BITSET]}}
    reason: pthread_join, std::future and C++ static initialisers do not mark their futexes private.

  - allow: [rt_sigaction, rt_sigprocmask, rt_sigreturn, rt_sigpending, rt_sigtimedwait,
            rt_sigsuspend, rt_sigqueueinfo, rt_tgsigqueueinfo, sigaltstack, signalfd, signalfd4,
            pause, kill, tkill, tgkill, wait4, waitid]
    reason: Signals, as in abort. The pid and user layers keep other processes out of reach.
  - allow: [clock_gettime, clock_getres, gettimeofday, time, times, getrusage, nanosleep,
            clock_nanosleep, alarm, getitimer, setitimer, timer_create, timer_settime,
            timer_gettime, timer_getoverrun, timer_delete, timerfd_create, timerfd_settime,
            timerfd_gettime]
    reason: Clocks, sleeping and timers.
  - allow: [poll, ppoll, select, pselect6, epoll_create, epoll_create1, epoll_ctl, epoll_wait,
            epoll_pwait, epoll_pwait2, eventfd, eventfd2]
    reason: Wait for descriptors.
  - allow: [getpid, getppid, gettid, getuid, geteuid, getgid, getegid, getresuid, getresgid,
            getgroups, getpgrp, getpgid, getsid, getpriority, capget, uname, sysinfo, getcpu,
            getrandom, sched_getaffinity, sched_getparam, sched_getscheduler,
            sched_get_priority_max, sched_get_priority_min, getsockname, getpeername, getsockopt]
    reason: Ask about itself, its streams and the machine. qsort calls sysinfo.

  - allow: [getrlimit, setrlimit]
    reason: Contest programs adjust their stack limit. Hard limits cannot be raised.
  - allow: prlimit64
    when: {arg0: 0}
    reason: The same, for the calling process only.
  - allow: prctl
    when: {arg0: [PR_SET_NAME, PR_GET_NAME]}
    reason: Thread names.
  - allow: prctl
    when: {arg0: PR_SVE_GET_VL}
    reason: The vector length on aarch64. Without it the JVM prints a warning or crashes.
  - kill: prctl
    when: {arg0: PR_SET_SECCOMP}
    reason: A second filter could hide a forbidden call from the supervisor.
  - allow: landlock_restrict_self
    when: {arg1: 0}
    reason: The launcher's last step. It can only take rights away.

  - refuse: socket
    errno: EACCES
    when: {arg0: AF_UNIX}
    reason: getpwuid and syslog try a local daemon first. Other families are killed.
  - refuse: [prctl, madvise, sendfile]
    errno: EINVAL
    reason: What an older kernel says to an option that it lacks; callers carry on.
  - refuse: [setpriority, sched_setaffinity, sched_setparam, sched_setscheduler, mlock, mlock2,
             munlock, mlockall, munlockall]
    errno: EPERM
    reason: Harmless to ask, but the runner decides about cores, priority and resident memory.
  - refuse: [fallocate, getxattr, lgetxattr, fgetxattr, listxattr, llistxattr, flistxattr, setxattr,
             lsetxattr, fsetxattr, removexattr, lremovexattr, fremovexattr]
    errno: EOPNOTSUPP
    reason: Optional in any file system. They could reserve space or attach capabilities.
  - refuse: [clone3, openat2]
    errno: ENOSYS
    reason: A filter cannot read their flags. Callers fall back to clone and openat.
  - refuse: [futex, inotify_init, inotify_init1, mincore, fadvise64, readahead]
    errno: ENOSYS
    reason: They observe or disturb files that other runs share.
  - refuse: [splice, tee, copy_file_range, memfd_create, membarrier, pidfd_open, pkey_alloc,
             get_mempolicy, set_mempolicy, mbind, sched_getattr]
    errno: ENOSYS
    reason: Libraries probe for these and have a fallback.
