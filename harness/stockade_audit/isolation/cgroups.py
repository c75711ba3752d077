"""The isolated environment's cgroups, on v1 and v2.

<the caller's cgroup>/<PREFIX><id>  enforces ResourceLimits; locked by the environment server
    trial                           measures one trial; the root of its cgroup namespace
        observer, delegated         only on v2, where only a leaf may contain processes
"""

import errno
import fcntl
import os
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stockade_audit.core.deadline import Deadline, wait_until
from stockade_audit.core.errors import UsageError
from stockade_audit.isolation import mountinfo

MOUNT_POINT = Path("/sys/fs/cgroup")
_SYSTEMD_RUNTIME_DIR = Path("/run/systemd/system")
PREFIX = "stockade-range-"
CONTROLLERS = ("memory", "pids", "cpuacct")
# On v2, a cgroup that enables controllers for its children cannot contain processes, so they are
# moved to this leaf. The runner uses the same name.
SUPERVISOR_LEAF = "stockade-supervisor"
_MAX_MIGRATION_ATTEMPTS = 100
_REMOVAL_TIMEOUT_S = 10


@dataclass(frozen=True)
class Cgroup:
    """One cgroup: on v1 a directory for each controller, on v2 the same directory for all."""

    version: int
    memory: Path
    pids: Path
    cpuacct: Path

    @property
    def directories(self) -> list[Path]:
        return list(dict.fromkeys((self.memory, self.pids, self.cpuacct)))

    def get_child(self, name: str) -> Cgroup:
        return Cgroup(self.version, self.memory / name, self.pids / name, self.cpuacct / name)

    def create_directories(self) -> Cgroup:
        for directory in self.directories:
            directory.mkdir()
        return self

    def enable_controllers(self) -> None:
        """Enable the memory and pids controllers for child cgroups. v1 needs no such step."""
        if self.version == 2:
            (self.memory / "cgroup.subtree_control").write_text("+memory +pids")

    def add_current_process(self) -> None:
        """Move the calling process, which must be single-threaded, into this cgroup.

        On v1, writing to `tasks` avoids the global lock that `cgroup.procs` takes.
        """
        for directory in self.directories:
            (directory / ("tasks" if self.version == 1 else "cgroup.procs")).write_text("0")

    def set_limits(self, memory: int, processes: int) -> None:
        """Limit the cgroup to `memory` bytes, swap included, and to `processes` tasks."""
        (self.pids / "pids.max").write_text(str(processes))
        if self.version == 1:
            limit, swap, swap_value = "limit_in_bytes", "memsw.limit_in_bytes", memory
        else:
            limit, swap, swap_value = "max", "swap.max", 0
        (self.memory / f"memory.{limit}").write_text(str(memory))
        if (self.memory / f"memory.{swap}").exists():
            (self.memory / f"memory.{swap}").write_text(str(swap_value))

    def remove_recursively(self) -> None:
        """Remove this cgroup and its descendants, retrying while their last tasks exit."""
        deadline = Deadline(_REMOVAL_TIMEOUT_S)
        for directory in reversed(self.directories):
            for path, _, _ in directory.walk(top_down=False):
                try_remove = partial(_try_remove_directory, path)
                if not wait_until(try_remove, deadline.remaining_s, interval_s=0.001):
                    raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), str(path))


def _try_remove_directory(directory: Path) -> bool:
    """Remove the cgroup `directory` if it exists. Return False if it is still busy."""
    try:
        directory.rmdir()
    except OSError as error:
        if error.errno == errno.EBUSY:
            return False
        if error.errno != errno.ENOENT:
            raise
    return True


def get_version() -> int:
    return 2 if (MOUNT_POINT / "cgroup.controllers").exists() else 1


def get_process_cgroup(pid: int | str) -> Cgroup:
    """Return the cgroup of the process `pid`, which may be "self"."""
    paths: dict[str, str] = {}
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), path)
    if get_version() == 2:
        return Cgroup(2, *[_resolve_directory(MOUNT_POINT, paths[""])] * 3)
    if missing := [name for name in CONTROLLERS if name not in paths]:
        raise UsageError(f"the audit needs the {missing[0]} cgroup controller under {MOUNT_POINT}")
    directories = [
        _resolve_directory((MOUNT_POINT / name).resolve(), paths[name]) for name in CONTROLLERS
    ]
    return Cgroup(1, *directories)


def _resolve_directory(mount_point: Path, cgroup_path: str) -> Path:
    """Return the directory of `cgroup_path` under `mount_point`.

    In a container, the mount's root may be a subtree of the hierarchy.
    """
    roots = [
        mount.root for mount in mountinfo.read_mounts("self") if mount.mount_point == mount_point
    ]
    return mount_point / os.path.relpath(cgroup_path, roots[-1] if roots else "/")


def get_parent_cgroup() -> Cgroup:
    """Return the cgroup under which isolated environments are created."""
    if get_version() == 2 and (delegated := os.environ.get("STOCKADE_CGROUP")):
        return Cgroup(2, *[Path(delegated)] * 3)
    current = get_process_cgroup("self")
    is_leaf = current.version == 2 and current.memory.name == SUPERVISOR_LEAF
    return Cgroup(2, *[current.memory.parent] * 3) if is_leaf else current


def get_delegation_command() -> list[str]:
    """Return a command prefix that starts a process in a delegated systemd scope.

    The prefix is empty unless systemd manages the caller's cgroup on v2.
    """
    if (
        get_version() == 1
        or not _SYSTEMD_RUNTIME_DIR.exists()
        or get_parent_cgroup() != get_process_cgroup("self")
    ):
        return []
    options = ["--quiet", "--collect", "--scope", "--property=Delegate=yes"]
    return ["systemd-run", *options, "--property=TasksMax=infinity", "--"]


def prepare_parent_cgroup() -> Cgroup:
    """Enable controllers for the children of `get_parent_cgroup()`, and return that cgroup.

    This moves the processes of the caller's cgroup to `SUPERVISOR_LEAF`: in a container all of the
    container's processes, and under systemd those of the scope from `get_delegation_command`.
    """
    group = get_parent_cgroup()
    for _ in range(_MAX_MIGRATION_ATTEMPTS):  # processes may fork during the migration
        try:
            group.enable_controllers()
        except OSError as error:
            if error.errno != errno.EBUSY or os.environ.get("STOCKADE_CGROUP"):
                raise
        else:
            return group
        if _SYSTEMD_RUNTIME_DIR.exists() and "trusted.delegate" not in os.listxattr(group.memory):
            raise OSError(errno.EBUSY, "systemd has not delegated it")
        leaf = group.memory / SUPERVISOR_LEAF
        leaf.mkdir(exist_ok=True)
        for pid in (group.memory / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                (leaf / "cgroup.procs").write_text(pid)
    raise OSError(errno.EBUSY, "it contains processes that cannot be moved")


def create_limited_cgroup(memory: int, processes: int) -> tuple[Cgroup, int]:
    """Create a cgroup limited to `memory` bytes and `processes` tasks.

    Return it with a descriptor whose flock marks the cgroup as in use.
    """
    parent = get_parent_cgroup()
    group = parent.get_child(PREFIX + secrets.token_hex(4))
    try:
        prepare_parent_cgroup()
        parent_lock_fd = _lock_directory(parent.memory, fcntl.LOCK_EX)
        try:
            _remove_stale_cgroups(parent)
            lock_fd = _lock_directory(group.create_directories().memory, fcntl.LOCK_EX)
        finally:
            os.close(parent_lock_fd)
        group.set_limits(memory, processes)
        group.enable_controllers()
    except OSError as error:
        group.remove_recursively()
        remedy = "mount the cgroup file systems writable"
        if parent.version == 2:
            remedy += (
                ", or set STOCKADE_CGROUP to an empty group with the memory and pids controllers"
            )
        raise UsageError(
            f"cannot create a cgroup under {parent.memory}: {error.strerror}; {remedy}"
        ) from error
    return group, lock_fd


def _lock_directory(directory: Path, operation: int) -> int:
    """Open `directory`, apply the flock `operation`, and return the descriptor."""
    fd = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(fd, operation)
    except OSError:
        os.close(fd)
        raise
    return fd


def _remove_stale_cgroups(parent: Cgroup) -> None:
    """Remove the unlocked cgroups under `parent`, which killed environment servers left."""
    for directory in parent.memory.glob(PREFIX + "*"):
        with suppress(OSError):
            os.close(_lock_directory(directory, fcntl.LOCK_EX | fcntl.LOCK_NB))
            parent.get_child(directory.name).remove_recursively()


class UsageMeter:
    """Reads a trial's resource usage from its cgroup, independently of the sandbox's report.

    On a kernel without peak counters, each read samples the current value and returns the maximum
    so far.
    """

    def __init__(self, group: Cgroup) -> None:
        self.group = group
        self._sampled_peaks: dict[Path, int] = {}

    def _read_peak(self, peak_file: Path, current_file: Path) -> int:
        if peak_file.exists():
            return int(peak_file.read_text())
        current = int(current_file.read_text())
        self._sampled_peaks[current_file] = max(self._sampled_peaks.get(current_file, 0), current)
        return self._sampled_peaks[current_file]

    def read_peak_memory(self) -> int:
        name = "memory.max_usage_in_bytes" if self.group.version == 1 else "memory.peak"
        return self._read_peak(self.group.memory / name, self.group.memory / "memory.current")

    def reset_peak_memory(self) -> None:
        """Reset the peak to the current usage. Has no effect on v2."""
        if self.group.version == 1:
            (self.group.memory / "memory.max_usage_in_bytes").write_text("0")

    def read_peak_processes(self) -> int:
        return self._read_peak(self.group.pids / "pids.peak", self.group.pids / "pids.current")

    def read_cpu_time_us(self) -> int:
        """Return the cgroup's CPU time, excluding that of the calling process."""
        if self.group.version == 1:
            total = int((self.group.cpuacct / "cpuacct.usage").read_text()) // 1000
        else:
            total = int((self.group.cpuacct / "cpu.stat").read_text().split()[1])
        return total - time.process_time_ns() // 1000
