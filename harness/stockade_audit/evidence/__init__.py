"""Collects evidence of what a case's program achieved, from inside the isolated environment.

- `corpus`: loads case files and validates their canaries.
- `trial`: installs a case's canaries, runs its program on a target and checks the canaries.
- `observation`: the record that a trial returns, from which `engine` determines the outcome.
- `canaries`: the resources that an attack aims at, each with a check that detects the effect.
- `inspection`: reads the confinement of a paused program from the kernel.
- `context`, `processes`: the state that canaries and inspections work with.
"""
