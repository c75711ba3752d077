version: 1
description: The Java virtual machine. One process, with threads; no exec.
extends: native

limits:
  cpu_time: 5s
  wall_time: 15s
  stack: 64M
  processes: 128

paths: [/etc/java*]
devices: [/dev/random] # without it SecureRandom seeds itself with busy-looping threads
proc: true
runtime: true

arguments:
  java:
    # The JVM cannot read the cgroup's limit, so its default maximum heap size could exceed it.
    - -Xmx${memory_mib-40}m
    # A small young generation leaves nearly all of the heap for one large array.
    - -XX:MaxNewSize=16m
    - -Xss${stack_kib}k
    # Selects the serial collector and the same thread count on every host.
    - -XX:ActiveProcessorCount=1
    - -XX:-UsePerfData

memory_errors: [java.lang.OutOfMemoryError]

syscalls:
  - refuse: socket
    errno: EAFNOSUPPORT
    when: {arg0: [AF_INET, AF_INET6]}
    reason: Loading java.nio, even for files, probes for both families.
  - allow: socketpair
    when: {arg0: AF_UNIX, arg1: SOCK_STREAM}
    reason: FileChannel keeps a closed socket at hand. A connected pair can reach nothing else.
