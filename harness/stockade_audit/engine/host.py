"""Describes the machine that runs the audit."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path

from stockade_audit.core.results import HostInfo
from stockade_audit.isolation import cgroups


def count_cores() -> int:
    """Return the number of CPUs on which this process may run."""
    return len(os.sched_getaffinity(0))


def describe_host() -> HostInfo:
    cpu_model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    os_name = platform.system()
    with suppress(OSError):
        os_name = platform.freedesktop_os_release()["PRETTY_NAME"]
    return HostInfo(
        kernel=platform.release(),
        arch=platform.machine(),
        os=os_name,
        cpu=cpu_model[1] if cpu_model else "",
        cores=count_cores(),
        memory_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        cgroup=f"v{cgroups.get_version()}",
    )
