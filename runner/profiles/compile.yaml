version: 1
description: gcc, g++, clang, javac, go and rustc, and the tools that they start.
extends: shell

limits:
  cpu_time: 60s # go compiles its standard library first
  wall_time: 120s
  memory: 1G
  stack: 64M
  output: 128M
  processes: 256
  scratch: 512M

env:
  GOCACHE: /tmp/go-cache
  # With the module index enabled, go reports a package as missing if its cache is read-only.
  GODEBUG: goindex=0
  GOFLAGS: -buildvcs=false
  GOMAXPROCS: 2
  GOPROXY: "off"
  GOTOOLCHAIN: local
  CGO_ENABLED: 0

arguments:
  javac:
    - -J-Xmx${memory_mib-96}m
    - -J-Xss${stack_kib}k
    - -J-XX:ActiveProcessorCount=1
    - -J-XX:TieredStopAtLevel=1
    - -J-XX:-UsePerfData

# No memory_errors: diagnostics quote the source file, which could forge such a message.

syscalls:
  - refuse: socket
    errno: EAFNOSUPPORT
    when: {arg0: [AF_INET, AF_INET6]}
    reason: javac loads java.nio, which probes for both families.
  - refuse: flock
    errno: 0
    reason: go insists on locking its cache, which no other run can write to.
