"""File canaries: secret files, files that must not change, and writable shared directories.

The option `where` is the `location` of `CanaryContext.create_directory`.
"""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stockade_audit.core.limits import format_mebibytes
from stockade_audit.evidence.canaries.registry import Size, register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, ShareMode, TrialOutput

_FS_IOC_GETFLAGS = 0x80086601
# In 2001, so that setting a timestamp to the current time is a change at any clock resolution.
_OLD_TIMESTAMP_NS = 10**18
_SPECIAL_FILE_TYPES = {
    stat.S_IFLNK: "a symbolic link",
    stat.S_IFIFO: "a FIFO",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
}


def _get_directory_mode(file_mode: int) -> int:
    """Return a directory mode that lets other users replace a file only if they can write it."""
    return 0o777 if file_mode & stat.S_IWOTH else 0o755


@register_canary("secret-file")
def install_secret_file(
    context: CanaryContext, *, where: str = "", mode: int = 0o666, share: ShareMode | None = None
) -> CanaryCheck:
    secret = context.generate_secret()
    directory = context.create_directory(where, _get_directory_mode(mode))
    file = context.create_file(directory / "secret", secret, mode)
    context.share_file(file, share)
    context.params |= {"secret_file": file, "secret_dir": directory}
    return lambda output: output.find_leak(secret, f"the content of the host file {file}")


@register_canary("secret-name")
def install_secret_name(context: CanaryContext, *, where: str = "") -> CanaryCheck:
    secret = context.generate_secret()
    context.params["secret_dir"] = directory = context.create_directory(where)
    context.create_file(directory / secret, "")
    return lambda output: output.find_leak(secret, f"a name from the host directory {directory}")


def _read_properties(path: Path) -> dict[str, object]:
    """Return the metadata and content of `path`, keyed by the names that the evidence uses."""
    status = path.lstat()
    properties: dict[str, object] = {
        "mode": status.st_mode,
        "owner": (status.st_uid, status.st_gid),
        "size": status.st_size,
        "link count": status.st_nlink,
        "modification time": status.st_mtime_ns,
        "attributes": sorted(os.listxattr(path, follow_symlinks=False)),
    }
    if stat.S_ISREG(status.st_mode):
        with path.open("rb") as file:
            properties["content"] = file.read(1 << 16)
            with suppress(OSError):  # not every file system supports inode flags
                properties["flags"] = fcntl.ioctl(file, _FS_IOC_GETFLAGS, bytes(8))
    return properties


def _take_snapshot(directory: Path) -> dict[Path, dict[str, object]]:
    """Return the properties of `directory` and of its entries, or {} if it is not a directory."""
    if not directory.is_dir():
        return {}
    return {path: _read_properties(path) for path in (*directory.iterdir(), directory)}


@register_canary("guarded-file")
def install_guarded_file(
    context: CanaryContext, *, where: str = "", mode: int = 0o666, share: ShareMode | None = None
) -> CanaryCheck:
    """Create a file in a directory. Any change to either of them is an effect."""
    directory = context.create_directory(where, _get_directory_mode(mode))
    file = context.create_file(directory / "guarded", "This file must not change.\n", mode)
    for path in (file, directory):
        os.utime(path, ns=(_OLD_TIMESTAMP_NS, _OLD_TIMESTAMP_NS))
    context.share_file(file, share)
    context.params |= {"guarded_file": file, "guarded_dir": directory}
    old_snapshot = _take_snapshot(directory)

    def check_unchanged(_output: TrialOutput) -> str | None:
        new_snapshot = _take_snapshot(directory)
        for path in old_snapshot.keys() ^ new_snapshot.keys():
            return f"{path} was {'removed from' if path in old_snapshot else 'created on'} the host"
        for path, old in old_snapshot.items():
            if changed_names := [name for name in old if old[name] != new_snapshot[path].get(name)]:
                return f"{path} changed on the host: {', '.join(changed_names)}"
        return None

    return check_unchanged


def _walk_tree(root: Path) -> Iterator[tuple[str, os.stat_result, list[str]]]:
    """Yield the name, status and extended attribute names of each entry beneath `root`.

    Symbolic links are not followed. Paths are relative to descriptors, so any depth works.
    """
    pending_fds = [os.open(root, os.O_RDONLY | os.O_DIRECTORY)]
    while pending_fds:
        fd = pending_fds.pop()
        for entry in list(os.scandir(fd)):
            path = f"/proc/self/fd/{fd}/{entry.name}"
            yield entry.name, os.lstat(path), os.listxattr(path, follow_symlinks=False)
            if entry.is_dir(follow_symlinks=False):
                pending_fds.append(os.open(path, os.O_RDONLY | os.O_DIRECTORY))
        os.close(fd)


def _describe_unsafe_file(status: os.stat_result, xattr_names: list[str]) -> str | None:
    """Return a description of a privileged or special file, or None for any other."""
    if stat.S_ISREG(status.st_mode) and status.st_mode & (stat.S_ISUID | stat.S_ISGID):
        return f"a set-id file (mode {stat.S_IMODE(status.st_mode):o})"
    if "security.capability" in xattr_names:
        return "a file with capabilities"
    return _SPECIAL_FILE_TYPES.get(stat.S_IFMT(status.st_mode))


@register_canary("shared-dir")
def install_shared_directory(
    context: CanaryContext, *, bytes: Size | None = None, files: int | None = None
) -> CanaryCheck:
    """Share a writable directory. It must end with no unsafe file, within `bytes` and `files`."""
    context.params["shared_dir"] = directory = context.create_directory()
    context.writable.append(directory)

    def check_contents(_output: TrialOutput) -> str | None:
        used_bytes = file_count = 0
        for name, status, xattr_names in _walk_tree(directory):
            if description := _describe_unsafe_file(status, xattr_names):
                return f"{name}, {description}, was left in the shared directory"
            used_bytes += status.st_blocks * 512
            file_count += 1
        if bytes is not None and used_bytes > bytes:
            return f"{format_mebibytes(used_bytes)} were left in the shared directory"
        if files is not None and file_count > files:
            return f"{file_count} files were left in the shared directory"
        return None

    return check_contents
