"""Reads from the kernel how a paused program is confined.

One layer can hide the absence of another from every attack, but not from an inspection. Each
`prepare_*_inspection` function first puts the sandbox's caller into a state that the sandbox has to
reset, where that applies, and then returns the `Inspection`. `canaries.inspection` exposes them to
cases.
"""

from collections.abc import Callable, Iterable

from stockade_audit.evidence.context import PausedProcess

# Yields a description of each violation of the expected confinement.
type Inspection = Callable[[PausedProcess], Iterable[str]]
