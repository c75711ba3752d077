"""Parses /proc/PID/mountinfo, whose format proc_pid_mountinfo(5) describes."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

_OCTAL_ESCAPE = re.compile(r"\\([0-7]{3})")


@dataclass(frozen=True, kw_only=True)
class Mount:
    mount_point: Path
    device: str  # major:minor
    root: str  # the mounted directory's path within its file system
    flags: list[str]  # per-mount options
    propagation: list[str]
    filesystem_type: str
    source: str
    options: list[str]  # per-superblock options


def _unescape_field(field: str) -> str:
    return _OCTAL_ESCAPE.sub(lambda match: chr(int(match[1], 8)), field)


def _parse_line(line: str) -> Mount:
    mount_fields, _, superblock_fields = line.partition(" - ")
    _, _, device, root, mount_point, flags, *propagation = mount_fields.split(" ")
    filesystem_type, source, options = superblock_fields.split(" ", 2)
    return Mount(
        mount_point=Path(_unescape_field(mount_point)),
        device=device,
        root=_unescape_field(root),
        flags=flags.split(","),
        propagation=propagation,
        filesystem_type=filesystem_type,
        source=_unescape_field(source),
        options=options.split(","),
    )


def parse_mountinfo(text: str) -> list[Mount]:
    # splitlines() would also split at characters that the kernel does not escape in paths.
    return [_parse_line(line) for line in text.split("\n") if line]


def read_mounts(pid: int | str) -> list[Mount]:
    """Return the mounts of the process `pid`, which may be "self", oldest first."""
    return parse_mountinfo(os.fsdecode(Path(f"/proc/{pid}/mountinfo").read_bytes()))
