"""Derives the system calls and paths that a traced workload needs beyond a base profile."""

import re
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from stockade_audit.commands.learn.trace import Trace
from stockade_audit.commands.review import libseccomp
from stockade_audit.seccomp.abi import WORD_MASK, Syscall
from stockade_audit.seccomp.actions import ALLOWING_ACTIONS, SeccompAction, get_action
from stockade_audit.seccomp.catalog import RISKS, SyscallRisk
from stockade_audit.seccomp.evaluator import evaluate_syscall
from stockade_audit.seccomp.policy import SeccompPolicy
from stockade_audit.seccomp.profile_settings import ProfileSettings, is_path_included

_MAX_PATHS = 100  # each path costs a mount
_SHEBANG_PATTERN = re.compile(rb"#!\s*(\S+)(?:[ \t]+(\S+))?")
# Indexes of the arguments that select a call's operation. A rule allows only the traced values.
SELECTOR_ARGUMENTS = {
    "socket": (0, 1, 2),
    "socketpair": (0, 1),
    "setsockopt": (1, 2),
    "ioctl": (1,),
    "fcntl": (1,),
    "futex": (1,),
    "madvise": (2,),
    "prctl": (0,),
    "clone": (0,),
    "unshare": (0,),
    "personality": (0,),
    "keyctl": (0,),
    "seccomp": (0,),
    "open": (1, 2),
    "openat": (2, 3),
    "creat": (1,),
    "chmod": (1,),
    "fchmod": (1,),
    "fchmodat": (2,),
    "mknod": (1,),
    "mknodat": (2,),
}


@dataclass(frozen=True, order=True)
class SyscallGrant:
    name: str
    selector_values: tuple[tuple[int, int], ...]  # each argument's index and low 32 bits
    example_call: Syscall = field(compare=False)

    @classmethod
    def from_call(cls, name: str, call: Syscall) -> Self:
        indexes = SELECTOR_ARGUMENTS.get(name, ())
        return cls(name, tuple((index, call.args[index] & WORD_MASK) for index in indexes), call)

    def find_risks(self) -> list[SyscallRisk]:
        """Risks test only selector arguments, so `example_call` represents the whole rule."""
        return [
            risk
            for risk in RISKS
            if self.name in risk.calls.split()
            and all(condition.matches_call(self.example_call) for condition in risk.conditions)
        ]


@dataclass(frozen=True, order=True)
class PathGrant:
    profile_key: Literal["paths", "devices", "proc"]
    path: Path


type Grant = SyscallGrant | PathGrant


def derive_grants(trace: Trace, base: SeccompPolicy, settings: ProfileSettings) -> list[Grant]:
    """Return directories, then files, then calls: the order in which to try removing them."""
    syscall_grants = {
        SyscallGrant.from_call(name, call)
        for name, calls in trace.group_calls_by_name().items()
        for call in calls
        if libseccomp.can_resolve(name) and _is_grant_needed(base, call, trace.calls[call])
    }
    path_grants = sorted(
        set(_derive_path_grants(trace, settings)),
        key=lambda grant: (not grant.path.is_dir(), grant),
    )
    return [*path_grants, *sorted(syscall_grants)]


def _is_grant_needed(base: SeccompPolicy, call: Syscall, succeeded: bool) -> bool:
    """A call that failed in the trace needs no grant if `base` fails it with an errno too."""
    action = get_action(evaluate_syscall(base.filters, call))
    return action not in ALLOWING_ACTIONS and (succeeded or action != SeccompAction.ERRNO)


def read_shebang(program: Path) -> list[str]:
    """Return the interpreter on the #! line of `program` and its first argument, if present."""
    try:
        with program.open("rb") as file:
            match = _SHEBANG_PATTERN.match(file.read(256))
    except OSError:
        return []
    return [word.decode(errors="replace") for word in match.groups() if word] if match else []


def _derive_path_grants(trace: Trace, settings: ProfileSettings) -> Iterator[PathGrant]:
    needed_paths = set()
    for path in trace.read_paths | trace.written_paths:
        if path.is_relative_to("/proc") or re.match(r"/dev/(std|fd\b)", str(path)):
            if not settings.flags["proc"]:
                yield PathGrant("proc", Path("/proc"))
            continue
        mode = _get_mode(path)
        if stat.S_ISCHR(mode) and path.is_relative_to("/dev"):
            if not any(is_path_included(str(path), pattern) for pattern in settings.devices):
                yield PathGrant("devices", path)
        elif stat.S_ISREG(mode) and path not in trace.written_paths:
            needed_paths.add(path)
            if mode & 0o111:
                needed_paths.update(map(Path, read_shebang(path)[:1]))
        # Mounting a directory that others cannot search would hide its files from the program.
        elif path in trace.listed_directories and mode & stat.S_IXOTH and len(path.parts) > 2:
            needed_paths.add(path)
    hidden_paths = {
        path
        for path in needed_paths
        if path.is_absolute()
        and str(path).isprintable()
        and not any(is_path_included(str(path), pattern) for pattern in settings.paths)
    }
    yield from (PathGrant("paths", path) for path in _collapse_paths(hidden_paths))


def _get_mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except OSError:
        return 0


def _collapse_paths(paths: set[Path]) -> set[Path]:
    """Replace `paths` with common ancestors, deep and populous ones first, down to _MAX_PATHS."""
    while len(paths) > _MAX_PATHS:
        counts = Counter(ancestor for path in paths for ancestor in path.parents[:-1])
        best_candidate = max(
            counts,
            key=lambda ancestor: ((counts[ancestor] - 1) * len(ancestor.parts), ancestor),
            default=None,
        )
        if best_candidate is None or counts[best_candidate] < 2:
            break
        paths = {path for path in paths if not path.is_relative_to(best_candidate)} | {
            best_candidate
        }
    return paths
