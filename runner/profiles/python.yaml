version: 1
description: CPython and PyPy. One process, with threads; no exec.
extends: native

limits:
  cpu_time: 5s
  wall_time: 15s

paths:
  - /usr/local/lib # packages installed by pip
  - /usr/share/zoneinfo
  - /etc/alternatives # NumPy's BLAS on Debian
proc: true
runtime: true

env:
  PYTHONDONTWRITEBYTECODE: 1
  PYTHONIOENCODING: utf-8:surrogateescape
  # Otherwise NumPy starts a thread for each core of the host.
  OMP_NUM_THREADS: 1
  OPENBLAS_NUM_THREADS: 1

syscalls:
  - allow: socketpair
    when: {arg0: AF_UNIX, arg1: [SOCK_STREAM, SOCK_STREAM|SOCK_CLOEXEC]}
    reason: asyncio wakes its loop this way. A connected pair can reach nothing else.
  - allow: recvfrom
    reason: Read from such a pair.
  - allow: sendto
    when: {arg4: 0}
    reason: Write to such a pair, and to no address.
  - refuse: fcntl
    errno: 0
    when: {arg1: [F_SETLK, F_SETLKW]}
    reason: sqlite3 insists on locks. With one process, taking none changes nothing.
