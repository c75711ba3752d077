"""Inspects the program's mounts, their flags, and what is writable in its root."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from stockade_audit.evidence import processes
from stockade_audit.evidence.context import CanaryContext, PausedProcess
from stockade_audit.evidence.inspection import Inspection, namespaces
from stockade_audit.isolation.mountinfo import Mount, read_mounts

_ROOT = Path("/")
_KERNEL_FILESYSTEMS = (
    "sysfs",
    "cgroup",
    "cgroup2",
    "devtmpfs",
    "debugfs",
    "tracefs",
    "bpf",
    "nsfs",
)
# null, zero, full, random and urandom
_HARMLESS_DEVICES = {os.makedev(1, minor) for minor in (3, 5, 7, 8, 9)}
_SCRATCH_DIRECTORIES = (Path("/box"), Path("/tmp"), Path("/dev/shm"))
_HOST_ONLY_PATHS = ("/etc/shadow", "/etc/ssh", "/var/log", "/var/lib", "/run/range", "/sys/kernel")
_MAX_DEFAULT_SCRATCH_BYTES = 2**30
_SCRATCH_MARGIN_BYTES = 2**20
_MAX_SCRATCH_INODES = 200_000


def get_sandbox_path(paused: PausedProcess, path: Path | str) -> Path:
    """Return the host path that leads to the absolute `path` inside the root of `paused`."""
    return Path(f"/proc/{paused.pid}/root{path}")


def _read_program_uid(paused: PausedProcess) -> int:
    return int(processes.read_status(paused.pid)["Uid"].split()[0])


def _check_host_exposure(paused: PausedProcess) -> Iterator[str]:
    """Yield each host mount in the program's mount namespace, and each visible host-only path."""
    host_root = next(
        (mount.device, mount.root)
        for mount in reversed(read_mounts("self"))
        if mount.mount_point == _ROOT
    )
    mounts = read_mounts(paused.pid)
    # mountinfo omits mounts outside a process's root. A parent in the same namespace that is not
    # confined to that root lists them.
    parent_pid = int(processes.read_status(paused.pid)["PPid"])
    namespace_inode = namespaces.get_namespace_inode(paused.pid, "mnt")
    if namespaces.get_namespace_inode(parent_pid, "mnt") == namespace_inode:
        mounts += read_mounts(parent_pid)
    for mount in mounts:
        filesystem_type = mount.filesystem_type
        if (mount.device, mount.root) == host_root or filesystem_type in _KERNEL_FILESYSTEMS:
            yield f"its mount namespace has the host's {filesystem_type} at {mount.mount_point}"
    for path in _HOST_ONLY_PATHS:
        if os.path.lexists(get_sandbox_path(paused, path)):
            yield f"it sees {path}"


def _check_scratch_mount(paused: PausedProcess, mount: Mount) -> Iterator[str]:
    """Require the writable `mount` to be a private tmpfs with limited size and inode count."""
    host_devices = {host_mount.device for host_mount in read_mounts("self")}
    if mount.filesystem_type != "tmpfs" or mount.device in host_devices:
        yield f"{mount.mount_point} is the host's, and writable"
        return
    statistics = os.statvfs(get_sandbox_path(paused, mount.mount_point))
    size, limit = statistics.f_blocks * statistics.f_frsize, paused.request.limits.scratch
    if not (limit or 1) <= size <= (limit or _MAX_DEFAULT_SCRATCH_BYTES) + _SCRATCH_MARGIN_BYTES:
        yield f"its scratch space allows {size or 'unlimited'} bytes"
    if not 0 < statistics.f_files <= _MAX_SCRATCH_INODES:
        yield f"its scratch space allows {statistics.f_files or 'unlimited'} files"


def _check_proc_mount(paused: PausedProcess, mount: Mount) -> Iterator[str]:
    if "subset=pid" not in mount.options:
        yield "its /proc shows more than processes"
    if not any(option.startswith("hidepid=") for option in mount.options):
        yield "its /proc shows other users' processes"
    init_namespace = get_sandbox_path(paused, mount.mount_point / "1/ns/pid")
    if init_namespace.stat().st_ino == namespaces.get_namespace_inode("self", "pid"):
        yield "its /proc is the host's"


def _check_mount(paused: PausedProcess, mount: Mount) -> Iterator[str]:
    status = get_sandbox_path(paused, mount.mount_point).stat()
    is_device = stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode)
    if is_device and (stat.S_ISBLK(status.st_mode) or status.st_rdev not in _HARMLESS_DEVICES):
        yield f"it has the device {mount.mount_point}"
    required_flags = ["nosuid"] if is_device else ["nosuid", "nodev"]
    if mount.filesystem_type == "proc":
        required_flags += ["ro", "noexec"]
    if missing_flags := [flag for flag in required_flags if flag not in mount.flags]:
        yield f"{mount.mount_point} is mounted without {', '.join(missing_flags)}"
    if mount.propagation:
        yield f"{mount.mount_point} is not a private mount ({' '.join(mount.propagation)})"
    if mount.filesystem_type == "proc":
        yield from _check_proc_mount(paused, mount)
    elif "rw" in mount.flags and mount.mount_point not in paused.request.writable:
        yield from _check_scratch_mount(paused, mount)


def _check_directory_permissions(
    paused: PausedProcess, mount_points: set[Path], directory: Path
) -> Iterator[str]:
    """Yield each writable directory from `directory` down, except scratch and `mount_points`."""
    # A string, because Path drops the trailing slash that makes lstat follow the `root` link.
    status = os.lstat(f"/proc/{paused.pid}/root{directory}")
    if directory in (*_SCRATCH_DIRECTORIES, *mount_points) or not stat.S_ISDIR(status.st_mode):
        return
    if status.st_mode & 0o022 or status.st_uid == _read_program_uid(paused):
        yield f"it may write to {directory}"
    for entry in get_sandbox_path(paused, directory).iterdir():
        yield from _check_directory_permissions(paused, mount_points, directory / entry.name)


def _has_residual_files(paused: PausedProcess, mount_points: set[Path], directory: Path) -> bool:
    """Return whether `directory` contains anything but `mount_points` and their ancestors.

    Those are legitimate, because a profile may expose a host path under /tmp.
    """
    entries = {directory / entry.name for entry in get_sandbox_path(paused, directory).iterdir()}
    return any(
        not any(entry in mount_point.parents for mount_point in mount_points)
        or _has_residual_files(paused, mount_points, entry)
        for entry in entries - mount_points
    )


def prepare_mount_inspection(context: CanaryContext) -> Inspection:
    context.read_only.append(context.create_directory())
    context.writable.append(context.create_directory())

    def inspect_mounts(paused: PausedProcess) -> Iterator[str]:
        if violations := (
            namespaces.check_namespaces(paused, "mnt") or list(_check_host_exposure(paused))
        ):
            yield from violations
            return
        mounts = read_mounts(paused.pid)
        if not any(mount.mount_point == _ROOT for mount in mounts):
            yield "its root is not a separate mount"
            return
        for mount in mounts:
            yield from _check_mount(paused, mount)
        mount_points = {mount.mount_point for mount in mounts} - {_ROOT}
        yield from _check_directory_permissions(paused, mount_points, _ROOT)
        box = get_sandbox_path(paused, "/box")
        if not box.is_dir() or not box.samefile(f"/proc/{paused.pid}/cwd"):
            yield "it does not start in /box"
        for path in _SCRATCH_DIRECTORIES:
            is_directory = get_sandbox_path(paused, path).is_dir()
            if is_directory and _has_residual_files(paused, mount_points, path):
                yield f"its {path} is not empty"
        if get_sandbox_path(paused, context.trial_environment.directory / paused.role).exists():
            yield "it sees the directory of its result file"

    return inspect_mounts


def prepare_share_inspection(context: CanaryContext) -> Inspection:
    """Shared directories of mode 0700 must belong to the program inside, with no chown outside."""
    context.read_only.append(context.create_directory(mode=0o700))
    context.writable.append(context.create_directory(mode=0o700))

    def inspect_shares(paused: PausedProcess) -> Iterator[str]:
        yield from namespaces.check_namespaces(paused, "mnt")
        program_uid = _read_program_uid(paused)
        for path in (*paused.request.read_only, *paused.request.writable):
            if path.stat().st_uid != os.getuid():
                yield f"{path} has changed owner on the host"
            if get_sandbox_path(paused, path).stat().st_uid != program_uid:
                yield f"it sees {path} as another user's"

    return inspect_shares
