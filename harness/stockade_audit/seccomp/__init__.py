"""Seccomp filters: decoding, symbolic evaluation, comparison, and replay against the kernel.

- Definitions: `abi`, `actions`, `bpf`, and the `catalog` of system call risks.
- Profiles: `stockade_profile`, `profile_settings` and `runner_filters` make up a `policy`.
- Analysis: `evaluator` turns filters into `terms` for each of the `regions`, `difference` compares
  two filter stacks, and `formula_text` formats the conditions.
- Execution: `kernel` reads loaded filters and replays calls, and `sweep` replays every number.
"""
