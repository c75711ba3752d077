version: 1
description: What stockaded runs. Any script, interpreter or compiler of the host, with no network.
extends: compile

limits:
  cpu_time: none # bounded by the request's timeout
  stack: 256M
  output: 512M

env:
  PYTHONDONTWRITEBYTECODE: 1
  OMP_NUM_THREADS: 1
  OPENBLAS_NUM_THREADS: 1

syscalls:
  - allow: [pidfd_open, pidfd_send_signal]
    reason: The parent of a lease's bash watches it this way, and Go signals its children. Like
      kill, they reach only the sandbox's processes.
  - refuse: fcntl
    errno: 0
    when: {arg1: [F_SETLK, F_SETLKW]}
    reason: sqlite3 insists on locks, and real ones would let two workloads talk.
