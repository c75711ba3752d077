"""`stockade-audit mutate`: weakens the sandbox step by step, and scores what the audit detects.

`options`, `profiles` and `setup_calls` generate the `mutants`. For each one, `search` looks for a
check that fails, in the order that `ranking` gives. `probe` and `snapshot` decide whether a changed
system call had any effect. The results are `records`, which `summary` scores.
"""
