version: 1
description: Scripts and tools that start other programs.
extends: native

limits:
  cpu_time: 5s
  wall_time: 15s
  stack: 8M

paths: [/usr, /bin, /sbin, /etc/alternatives, /etc/java*,
        /etc/ld.so.conf, /etc/ld.so.conf.d] # the linker reads the last two
devices: [/dev/zero, /dev/random]
proc: true
runtime: true
toolchains: true

# A runtime that a script starts cannot read the cgroup's limit, so these variables bound its heap.
env:
  PATH: ${toolchain_path}
  GOMEMLIMIT: ${memory_mib-24}MiB
  NODE_OPTIONS: --max-old-space-size=${memory_mib-48} --max-semi-space-size=8
  # Unlike -Xmx, ErgoHeapSizeLimit does not conflict with a larger -Xms from the script.
  STOCKADE_JAVA_OPTIONS: >-
    -XX:ErgoHeapSizeLimit=${memory_mib-56}m -XX:MaxRAMPercentage=100 -XX:NewRatio=7
    -XX:ActiveProcessorCount=1 -XX:-UsePerfData

syscalls:
  - allow: [fork, vfork, execve, execveat, setpgid, setsid]
    reason: Start programs. The cgroup layer counts them, and the mount layer shows which exist.
  - allow: clone
    when:
      arg0:
        mask: CLONE_PARENT | CLONE_PTRACE | CLONE_UNTRACED | CLONE_NEWNS | CLONE_NEWCGROUP |
          CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET
        is: 0
    reason: New processes, which the cgroup layer counts, but no new namespace.
  - allow: mknod
    when: {arg1: {mask: S_IFMT|S_ISUID|S_ISGID, is: S_IFIFO}}
    reason: Named pipes.
  - allow: mknodat
    when: {arg2: {mask: S_IFMT|S_ISUID|S_ISGID, is: S_IFIFO}}
    reason: Named pipes.
  - allow: socketpair
    when: {arg0: AF_UNIX, arg1: {mask: ~SOCK_CLOEXEC|SOCK_NONBLOCK, is: [SOCK_STREAM, SOCK_SEQPACKET]}}
    reason: Runtimes talk to their children this way. A connected pair can reach nothing else.
  - allow: [recvfrom, recvmsg, shutdown]
    reason: Use such a pair. Without sendmsg, no descriptor can be passed.
  - allow: sendto
    when: {arg4: 0}
    reason: Write to such a pair, and to no address.
  - refuse: setsockopt
    errno: ENOPROTOOPT
    reason: Runtimes ask for larger buffers on such a pair, and do without.
  - allow: [setresuid, setresgid]
    when: {arg0: -1, arg2: -1}
    reason: make resets its children's effective ids. The user layer leaves no others to take.
  - refuse: [sync, syncfs]
    errno: EPERM
    reason: Scripts call sync out of habit. It would flush the host's disks.
  - refuse: io_uring_setup
    errno: ENOSYS
    reason: node probes for it, and falls back to its thread pool.
  - refuse: socket
    errno: EAFNOSUPPORT
    when: {arg0: [AF_INET, AF_INET6], arg1: SOCK_STREAM, arg2: 0}
    reason: The JVM probes for both families when it loads java.nio, even for files.
