"""Turns cases into results. In the order of execution:

1. `plan` expands cases and targets into checks, filtered by `selection`.
2. `schedule` groups the checks into work units, which pytest runs through `pytest_plugins`.
3. `executor` builds each program, and runs a control trial without a sandbox and a trial on the
   target (see `evidence`).
4. `outcome` determines the outcome from the evidence of the two trials.

`gate` then evaluates the results. `sandbox` is the API behind the pytest fixture, and `host`
describes the machine.
"""
