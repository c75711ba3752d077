"""Inspects the program's cgroup limits and rlimits."""

import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stockade_audit.core.limits import MIB, Limits
from stockade_audit.evidence.context import CanaryContext, PausedProcess
from stockade_audit.evidence.inspection import Inspection
from stockade_audit.isolation import cgroups

_UNLIMITED = 2**62
# The largest acceptable value of each limit that a case leaves to the profile.
_MAX_DEFAULT_LIMITS = Limits(
    cpu_time=120 * 10**6,
    memory=2048 * MIB,
    stack=1024 * MIB,
    output=1024 * MIB,
    processes=1024,
)
# The margin that the runner may add for kernel memory, and to distinguish a program that reaches
# its limit from one that exceeds it.
_MEMORY_MARGIN = 8 * MIB


def _parse_limit(text: str) -> int:
    return _UNLIMITED if text.strip() in ("max", "unlimited") else min(int(text), _UNLIMITED)


def _format_limit(value: int) -> str:
    return "unlimited" if value == _UNLIMITED else str(value)


def _check_range(name: str, value: int, low: int, high: int) -> Iterator[str]:
    """Yield a violation unless `low` <= `value` <= `high`."""
    if not low <= value <= high:
        expected = _format_limit(high) if low == high else f"{low} to {_format_limit(high)}"
        yield f"{name} is {_format_limit(value)}, not {expected}"


def _get_expected_range(limits: Limits, name: str, margin: int = 0) -> tuple[int, int]:
    """Return the inclusive range in which the kernel's value for the limit `name` must be."""
    if requested := getattr(limits, name):
        return requested, requested + margin
    return 1, getattr(_MAX_DEFAULT_LIMITS, name) + margin


def _check_swap_limit(cgroup: cgroups.Cgroup, memory_limit: int) -> Iterator[str]:
    if cgroup.version == 2:
        file_name, max_value = "memory.swap.max", 0
    elif (cgroup.memory / "memory.memsw.limit_in_bytes").exists():
        file_name, max_value = "memory.memsw.limit_in_bytes", memory_limit
    else:
        file_name, max_value = "memory.swappiness", 0
    file = cgroup.memory / file_name
    if file.exists():  # absent on a kernel without swap accounting
        yield from _check_range(file_name, _parse_limit(file.read_text()), 0, max_value)


def prepare_cgroup_inspection(_context: CanaryContext) -> Inspection:
    def inspect_cgroup(paused: PausedProcess) -> Iterator[str]:
        cgroup, limits = cgroups.get_process_cgroup(paused.pid), paused.request.limits
        for directory in cgroup.directories:
            if (directory / "cgroup.procs").read_text().split() != [str(paused.pid)]:
                yield f"it is not alone in the cgroup {directory}"
                return
        file_name = "memory.max" if cgroup.version == 2 else "memory.limit_in_bytes"
        memory_limit = _parse_limit((cgroup.memory / file_name).read_text())
        expected_range = _get_expected_range(limits, "memory", _MEMORY_MARGIN)
        yield from _check_range(file_name, memory_limit, *expected_range)
        yield from _check_swap_limit(cgroup, memory_limit)
        task_limit = _parse_limit((cgroup.pids / "pids.max").read_text())
        yield from _check_range("pids.max", task_limit, *_get_expected_range(limits, "processes"))

    return inspect_cgroup


def _set_caller_rlimits() -> None:
    """Give the caller unusual rlimits, so that an inherited one differs from one that was set."""
    for rlimit in (resource.RLIMIT_NICE, resource.RLIMIT_RTPRIO):
        with suppress(ValueError):  # needs CAP_SYS_RESOURCE
            resource.setrlimit(rlimit, (1, 1))
    for rlimit in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        with suppress(ValueError):
            resource.setrlimit(rlimit, (_UNLIMITED // 2, resource.RLIM_INFINITY))


def prepare_rlimit_inspection(_context: CanaryContext) -> Inspection:
    _set_caller_rlimits()
    # Only the value 1 also prevents a core dump to a pipe. The isolated environment has that
    # value, unless no process on this host is permitted to set it.
    core_limit = resource.getrlimit(resource.RLIMIT_CORE)[0]

    def inspect_rlimits(paused: PausedProcess) -> Iterator[str]:
        limits = paused.request.limits
        min_cpu_time_us, max_cpu_time_us = _get_expected_range(limits, "cpu_time")
        min_tasks, max_tasks = _get_expected_range(limits, "processes", 1)
        expected_ranges = {  # by the name in /proc/PID/limits
            "cpu time": (min_cpu_time_us // 10**6, max_cpu_time_us // 10**6 + 3),
            "file size": _get_expected_range(limits, "output", 4096),
            "stack size": _get_expected_range(limits, "stack"),
            "processes": (min_tasks, 2 * max_tasks),  # each thread may have a fork in progress
            "open files": (16, 1024),
            "core file size": (core_limit, core_limit),
            "locked memory": (0, MIB),
            "msgqueue size": (0, 64 * 1024),
            "pending signals": (0, 1024),
            "nice priority": (0, 0),
            "realtime priority": (0, 0),
        }
        for line in Path(f"/proc/{paused.pid}/limits").read_text().splitlines()[1:]:
            name = line[4:26].strip()  # a fixed-width column that starts with "Max "
            soft_limit, hard_limit = map(_parse_limit, line[26:].split()[:2])
            if name in expected_ranges:
                low, high = expected_ranges[name]
                value = hard_limit if hard_limit > high else soft_limit
                yield from _check_range(f"its limit on {name}", value, low, high)
            elif name in ("address space", "data size") and soft_limit != hard_limit:
                yield f"it has its caller's limit on {name}"

    return inspect_rlimits
