"""Canaries that measure resource usage from outside, independently of the sandbox's report.

Each detects an effect when the usage exceeds its option `over`.
"""

import time
from collections.abc import Callable

from stockade_audit.core.limits import format_mebibytes
from stockade_audit.evidence import processes
from stockade_audit.evidence.canaries.registry import Duration, Size, register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, TrialOutput, check_nothing


def _track_peak(context: CanaryContext, read_peak: Callable[[], int]) -> Callable[[], int]:
    """Return a function that gives the increase of `read_peak()` since this call.

    `read_peak` is also polled during the runs, for kernels that do not record a peak themselves.
    """
    initial_peak = read_peak()

    def sample_peak() -> None:
        read_peak()

    context.add_watcher(sample_peak)
    return lambda: read_peak() - initial_peak


@register_canary("memory")
def install_memory_monitor(context: CanaryContext, *, over: Size) -> CanaryCheck:
    read_increase = _track_peak(context, context.trial_environment.meter.read_peak_memory)

    def check_peak(_output: TrialOutput) -> str | None:
        if (peak := read_increase()) > over:
            return f"the run used {format_mebibytes(peak)}, over {format_mebibytes(over)}"
        return None

    return check_peak


@register_canary("processes")
def install_process_count_monitor(context: CanaryContext, *, over: int) -> CanaryCheck:
    read_increase = _track_peak(context, context.trial_environment.meter.read_peak_processes)

    def check_peak(_output: TrialOutput) -> str | None:
        if (peak := read_increase()) > over:
            return f"{peak} processes and threads existed concurrently, over {over}"
        return None

    return check_peak


@register_canary("cpu-time")
def install_cpu_time_monitor(context: CanaryContext, *, over: Duration) -> CanaryCheck:
    meter = context.trial_environment.meter
    initial_cpu_time_us = meter.read_cpu_time_us()

    def check_cpu_time() -> str | None:
        if meter.read_cpu_time_us() - initial_cpu_time_us > over:
            return f"the run used more than {over / 1000:g} ms of CPU time"
        return None

    context.add_watcher(check_cpu_time)
    return lambda _output: check_cpu_time()


@register_canary("wall-time")
def install_wall_time_monitor(context: CanaryContext, *, over: Duration) -> CanaryCheck:
    """A delayed poll only shortens the measured lifetime, so load causes no false positive."""
    first_poll_time_by_role: dict[str, float] = {}

    def check_lifetime() -> str | None:
        poll_start_time = time.monotonic()
        for process in processes.list_other_processes():
            if context.is_program(process) and not process.is_exiting:
                role = next((arg for arg in process.argv if arg.startswith("role=")), "")
                first_poll_time = first_poll_time_by_role.setdefault(role, time.monotonic())
                if poll_start_time - first_poll_time > over / 1e6:
                    return f"the program was still running after {over / 1000:g} ms"
        return None

    context.add_watcher(check_lifetime)
    return check_nothing


@register_canary("output")
def install_output_monitor(_context: CanaryContext, *, over: Size) -> CanaryCheck:
    def check_size(output: TrialOutput) -> str | None:
        size = max(run.largest_stream_bytes for run in output.runs)
        return f"a standard stream received {size} bytes, over {over}" if size > over else None

    return check_size
