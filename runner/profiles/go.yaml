version: 1
description: Compiled Go programs. One process, with threads; no exec.
extends: native

limits:
  stack: 8M # goroutines keep their stacks on the heap

paths: [/usr/share/zoneinfo]
proc: true

env:
  # By default, the heap may grow to twice its live size before a garbage collection.
  GOMEMLIMIT: ${memory_mib-24}MiB
  # Fixes the thread count on every host, and stops idle cores from using CPU time for collection.
  GOMAXPROCS: 1

memory_errors:
  - "fatal error: runtime: out of memory"
  - "fatal error: out of memory"
