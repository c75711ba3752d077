"""`stockade-audit replay`: reruns a judge's accepted submissions under two builds or profiles.

`submissions` finds and compiles the programs, `command` runs them, and `comparison` evaluates the
differences.
"""
