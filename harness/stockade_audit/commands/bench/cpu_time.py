"""CPU time according to the kernel, whichever process or kernel thread used it."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from stockade_audit.isolation.trial_environment import TrialEnvironment


@dataclass(frozen=True)
class CpuTime:
    """Both values exclude this process, which only reads results."""

    processes_ms: float  # every process of the benchmark, including daemons and prepared children
    machine_ms: float  # the busy time of all cores, including kernel threads and unrelated load

    def __sub__(self, earlier: CpuTime) -> CpuTime:
        return CpuTime(
            self.processes_ms - earlier.processes_ms, self.machine_ms - earlier.machine_ms
        )


def _read_busy_time_ms() -> float:
    """Return elapsed minus idle time: the kernel measures idle time, but samples the rest."""
    total_line, *other_lines = Path("/proc/stat").read_text().splitlines()
    core_count = sum(line.startswith("cpu") for line in other_lines)
    _, _, _, idle, iowait, _, _, steal = map(int, total_line.split()[1:9])
    idle_s = (idle + iowait + steal) / os.sysconf("SC_CLK_TCK")
    return 1000 * (core_count * time.monotonic() - idle_s)


def read_cpu_time(environment: TrialEnvironment) -> CpuTime:
    return CpuTime(
        processes_ms=environment.meter.read_cpu_time_us() / 1000,
        machine_ms=_read_busy_time_ms() - time.process_time() * 1000,
    )


def measure_busy_cores(duration_s: float = 0.3) -> float:
    """Return the average number of busy cores during the next `duration_s` seconds."""
    start_ms = _read_busy_time_ms()
    time.sleep(duration_s)
    return max(_read_busy_time_ms() - start_ms, 0) / 1000 / duration_s
