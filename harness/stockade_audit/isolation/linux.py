"""Linux interfaces that Python's standard library lacks. System calls raise OSError on failure."""

import ctypes
import os
import platform
import re
import signal
import struct
from contextlib import suppress
from pathlib import Path

_MS_BIND = 0x1000
_MS_REC = 0x4000
_MS_PRIVATE = 0x40000

_AT_FDCWD = -100
_AT_RECURSIVE = 0x8000
_MNT_DETACH = 2
_MOUNT_ATTR_RDONLY = 1
_MOVE_MOUNT_F_EMPTY_PATH = 4
_OPEN_TREE_CLONE = 1
_PR_SET_PDEATHSIG = 1

# System calls without a libc wrapper. Numbers from 424 up are the same on every architecture.
_SYSCALL_NUMBERS = {
    "open_tree": 428,
    "move_mount": 429,
    "landlock_create_ruleset": 444,
    "mount_setattr": 442,
} | (
    {"add_key": 248, "keyctl": 250, "ioprio_get": 252, "rt_sigaction": 13}
    if platform.machine() == "x86_64"
    else {"add_key": 217, "keyctl": 219, "ioprio_get": 31, "rt_sigaction": 134}
)

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long
_libc.shmat.restype = ctypes.c_long

type Argument = int | str | bytes | Path | ctypes.Array[ctypes.c_char] | None


def _convert_argument(argument: Argument) -> object:
    if isinstance(argument, int):
        return ctypes.c_long(argument)
    return os.fsencode(argument) if isinstance(argument, str | Path) else argument


def call_libc(name: str, *arguments: Argument) -> int:
    """Call the libc function `name`, or the system call `name` in `_SYSCALL_NUMBERS`."""
    converted = [_convert_argument(argument) for argument in arguments]
    if name in _SYSCALL_NUMBERS:
        result = _libc.syscall(ctypes.c_long(_SYSCALL_NUMBERS[name]), *converted)
    else:
        result = getattr(_libc, name)(*converted)
    if result == -1:
        error_number = ctypes.get_errno()
        paths = [str(argument) for argument in arguments if isinstance(argument, Path)]
        subject = " ".join([name, *paths])
        raise OSError(error_number, f"{subject}: {os.strerror(error_number)}")
    return int(result)


def is_kernel_at_least(version: str) -> bool:
    """Return whether the running kernel's major and minor version reach those of `version`."""
    running, required = (re.findall(r"\d+", text)[:2] for text in (platform.release(), version))
    return list(map(int, running)) >= list(map(int, required))


def set_parent_death_signal() -> None:
    """Have the kernel send SIGKILL to this process when its parent exits."""
    call_libc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def apply_nice_to_autogroup() -> None:
    """Copy the nice value to the scheduler autogroup, which a new session resets to 0."""
    with suppress(OSError):  # the kernel has no autogroups
        Path("/proc/self/autogroup").write_text(str(os.nice(0)))


def mount_filesystem(filesystem_type: str, target: Path, options: str = "") -> None:
    call_libc("mount", filesystem_type, target, filesystem_type, 0, options)


def bind_mount(source: Path, target: Path) -> None:
    call_libc("mount", source, target, None, _MS_BIND | _MS_REC, None)


def detach_mount(target: Path) -> None:
    call_libc("umount2", target, _MNT_DETACH)


def set_read_only(target: Path, read_only: bool = True) -> None:
    """Set or clear the read-only flag of `target` and its submounts in this mount namespace."""
    change = (_MOUNT_ATTR_RDONLY, 0) if read_only else (0, _MOUNT_ATTR_RDONLY)
    attributes = struct.pack("4Q", *change, 0, 0)
    call_libc("mount_setattr", _AT_FDCWD, target, _AT_RECURSIVE, attributes, len(attributes))


def make_private(target: Path) -> None:
    call_libc("mount", None, target, None, _MS_PRIVATE | _MS_REC, None)


def clone_mount(source: Path, *, recursive: bool = False) -> int:
    """Return a descriptor of a detached bind mount of `source`, which survives its unmounting."""
    flags = _OPEN_TREE_CLONE | os.O_CLOEXEC | (_AT_RECURSIVE if recursive else 0)
    return call_libc("open_tree", _AT_FDCWD, source, flags)


def attach_mount(fd: int, target: Path) -> None:
    """Attach the detached mount `fd` at `target`, and close `fd`."""
    call_libc("move_mount", fd, "", _AT_FDCWD, target, _MOVE_MOUNT_F_EMPTY_PATH)
    os.close(fd)
