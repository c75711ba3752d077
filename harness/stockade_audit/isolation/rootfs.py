"""Creates the namespaces and mounts of one trial. Runs as PID 1 of a new pid namespace.

The host's files are visible read-only. Every writable directory is backed by one size-limited
tmpfs.
"""

import errno
import fcntl
import os
import resource
import socket
import stat
import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from stockade_audit.isolation import cgroups, linux, mountinfo
from stockade_audit.isolation.trial_environment import TrialEnvironment

_CLONE_NEWCGROUP = 0x02000000  # `os` lacks it if Python was built against old headers
_NAMESPACES = (
    os.CLONE_NEWNS | os.CLONE_NEWNET | os.CLONE_NEWIPC | os.CLONE_NEWUTS | _CLONE_NEWCGROUP
)
_RUN = Path("/run")
_BACKING_DIR = _RUN / "range"
_DEV = Path("/dev")
_PROC = Path("/proc")
_DEVICES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9)}
_DEVICE_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}
# The entries of /proc that affect the whole host. sys/net and sys/user stay writable, because a
# sandbox configures its own namespaces through them.
_PROC_READ_ONLY = [
    path
    for name in (
        *("sys/kernel", "sys/vm", "sys/fs", "sys/dev", "sys/debug", "sys/abi"),
        *("sysrq-trigger", "irq", "bus", "fs"),
    )
    if (path := _PROC / name).exists()
]
# Canaries must not be under /tmp or /run, which a sandbox may hide while exposing everything else.
_TRIAL_DIR_CANDIDATES = (Path("/var/opt"), Path("/var/local"), Path("/mnt"))
_KEYCTL_JOIN_SESSION_KEYRING = 1
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1
_FIRST_PID = 20_000
_MAX_FILES = 250_000
# Typical of online judges. A sandbox that sets no stack limit inherits it.
_STACK_BYTES = 256 << 20

# An overlay hides the submounts of its lower directory, so mount_overlay reattaches them.
_HOST_MOUNT_POINTS = sorted(
    {str(mount.mount_point) for mount in mountinfo.read_mounts("self")}, key=len
)
_directory_numbers = count()


def create_environment(
    group: cgroups.Cgroup, disk_bytes: int, writable: Sequence[Path], hidden_file: Path
) -> TrialEnvironment:
    """Move this process into `group` and into new namespaces, and set up the mounts.

    `disk_bytes` is the size of the tmpfs. The host paths in `writable` are mounted read-write.
    `hidden_file` is covered with /dev/null.
    """
    group.add_current_process()
    os.unshare(_NAMESPACES)
    os.setsid()
    os.umask(0)
    writable_mounts = {path: linux.clone_mount(path) for path in writable}
    trial_cgroup = _mount_cgroups(group)
    _replace_mount(_RUN, "tmpfs", f"mode=755,size={disk_bytes},nr_inodes={_MAX_FILES}")
    _BACKING_DIR.mkdir(0o755)
    _populate_dev()
    _mount_proc()
    linux.apply_nice_to_autogroup()
    for directory in (Path("/tmp"), Path("/var/tmp")):
        if directory.is_dir():
            mount_overlay(directory)
    trial_dir = next(path for path in _TRIAL_DIR_CANDIDATES if path.is_dir())
    linux.bind_mount(_create_private_directory(0o755), trial_dir)
    for path, fd in writable_mounts.items():
        linux.attach_mount(fd, path)
        linux.set_read_only(path, False)
    if hidden_file.exists():
        linux.bind_mount(_DEV / "null", hidden_file)
    _enable_loopback()
    with suppress(OSError):  # a container's seccomp filter, or a kernel without keyrings
        linux.call_libc("keyctl", _KEYCTL_JOIN_SESSION_KEYRING, None)
    _set_resource_limits()
    os.umask(0o022)
    os.chdir(trial_dir)
    return TrialEnvironment(trial_dir, cgroups.UsageMeter(trial_cgroup), dict(os.environ))


def mount_overlay(directory: Path) -> None:
    """Mount an overlay on the host `directory`, so that writes to it stay in this trial."""
    mode = stat.S_IMODE(directory.stat().st_mode)
    upper, work = _create_private_directory(mode), _create_private_directory(0o700)
    submounts = {}
    for mount_point in _HOST_MOUNT_POINTS:
        if mount_point.startswith(f"{directory}/"):
            with suppress(OSError):  # unmounted since, or covered by another mount
                submounts[Path(mount_point)] = linux.clone_mount(Path(mount_point))
    try:
        linux.mount_filesystem(
            "overlay", directory, f"lowerdir={directory},upperdir={upper},workdir={work}"
        )
    except OSError:
        if not mode & stat.S_ISVTX:
            raise
        linux.bind_mount(upper, directory)  # without overlayfs, a temporary directory starts empty
    for path, fd in submounts.items():
        with suppress(OSError):
            if not path.exists():
                path.mkdir(parents=True)
            linux.attach_mount(fd, path)


def _set_resource_limits() -> None:
    with suppress(ValueError):  # sudo sets the hard limit to 0; raising it needs CAP_SYS_RESOURCE
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.RLIM_INFINITY))
    _set_soft_limit(resource.RLIMIT_CORE, 1)  # unlike 0, 1 also prevents a dump to a pipe
    _set_soft_limit(resource.RLIMIT_STACK, _STACK_BYTES)


def _set_soft_limit(resource_id: int, value: int) -> None:
    hard = resource.getrlimit(resource_id)[1]
    resource.setrlimit(
        resource_id, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard)
    )


def _create_private_directory(mode: int) -> Path:
    """Create an empty directory with `mode` on the trial's tmpfs."""
    directory = _BACKING_DIR / str(next(_directory_numbers))
    directory.mkdir()
    directory.chmod(mode)
    return directory


def _remove_mount(target: Path) -> None:
    try:
        linux.detach_mount(target)
    except OSError as error:
        if error.errno != errno.EINVAL:  # nothing is mounted there
            raise


def _replace_mount(target: Path, filesystem_type: str, options: str = "") -> None:
    _remove_mount(target)
    linux.mount_filesystem(filesystem_type, target, options)


def _mount_cgroups(group: cgroups.Cgroup) -> cgroups.Cgroup:
    """Mount `group` as the cgroup root, so that the limits on its parent are inaccessible.

    Return `group` with its paths under the new mounts.
    """
    mount_point = cgroups.MOUNT_POINT
    if group.version == 2:
        fd = linux.clone_mount(group.memory)
        _remove_mount(mount_point)
        linux.attach_mount(fd, mount_point)
        mounted = cgroups.Cgroup(2, mount_point, mount_point, mount_point)
        mounted.get_child("observer").create_directories().add_current_process()
        mounted.enable_controllers()
        os.environ["STOCKADE_CGROUP"] = str(
            mounted.get_child("delegated").create_directories().memory
        )
        return mounted
    clones = {name: linux.clone_mount(getattr(group, name)) for name in cgroups.CONTROLLERS}
    _replace_mount(mount_point, "tmpfs", "mode=755,size=64k")
    for name, fd in clones.items():
        (mount_point / name).mkdir(0o755)
        linux.attach_mount(fd, mount_point / name)
    return cgroups.Cgroup(1, *(mount_point / name for name in cgroups.CONTROLLERS))


def _populate_dev() -> None:
    _remove_mount(_DEV)
    linux.bind_mount(_create_private_directory(0o755), _DEV)
    for name, numbers in (_DEVICES | {"tty": (5, 0)}).items():
        os.mknod(f"{_DEV}/{name}", stat.S_IFCHR | 0o666, os.makedev(*numbers))
    for name, target in _DEVICE_LINKS.items():
        (_DEV / name).symlink_to(target)
    (_DEV / "shm").mkdir(0o1777)
    (_DEV / "pts").mkdir()
    linux.mount_filesystem("devpts", _DEV / "pts", "newinstance,ptmxmode=666,mode=666,max=64")


def _mount_proc() -> None:
    _replace_mount(_PROC, "proc")
    # High pids keep a victim's pid distinct from the program's pid in the sandbox's namespace.
    with suppress(FileNotFoundError):
        (_PROC / "sys/kernel/ns_last_pid").write_text(str(_FIRST_PID))
    for path in _PROC_READ_ONLY:
        linux.bind_mount(path, path)
        linux.set_read_only(path)
    # The kernel lets a user namespace mount procfs only if a procfs without covered entries is
    # already mounted. This one's parent directory is covered, so that no path resolves to it.
    covered_dir = _create_private_directory(0o700)
    (covered_dir / "proc").mkdir()
    linux.mount_filesystem("proc", covered_dir / "proc")
    linux.bind_mount(_create_private_directory(0o700), covered_dir)


def _enable_loopback() -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control_socket:
        fcntl.ioctl(control_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
