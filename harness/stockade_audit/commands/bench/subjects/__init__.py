"""Benchmark subjects: each is a sandbox together with the interface through which it is called."""
