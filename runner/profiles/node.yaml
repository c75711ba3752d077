version: 1
description: Node.js. One process, with threads; no exec.
extends: native

limits:
  cpu_time: 5s
  wall_time: 15s
  stack: 64M

paths: [/usr/share/nodejs] # built-in modules of Debian's node
proc: true
runtime: true

env:
  # Without the mount layer, the host's openssl.cnf exists but is unreadable, and node then exits.
  OPENSSL_CONF: /dev/null

arguments:
  node:
    # V8 cannot read the cgroup's limit, so its default maximum heap size could exceed it.
    - --max-old-space-size=${memory_mib-48}
    - --max-semi-space-size=8
    # V8 ignores RLIMIT_STACK. With a smaller size, an overflow is a RangeError, not SIGSEGV.
    - --stack-size=${stack_kib-512}

memory_errors:
  - JavaScript heap out of memory
  - "RangeError: Array buffer allocation failed"

syscalls:
  - refuse: io_uring_setup
    errno: ENOSYS
    reason: libuv probes for it, and falls back to its thread pool.
  - refuse: ioctl
    errno: 0
    when: {arg0: [1, 2], arg1: FIONBIO}
    reason: Keeps output blocking. Otherwise Node queues it in memory, and process.exit loses it.
