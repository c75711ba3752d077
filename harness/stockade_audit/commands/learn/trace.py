"""Parses strace output into the system calls and paths that a workload used."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stockade_audit.seccomp.abi import ARGUMENT_COUNT, Syscall, get_native_abi
from stockade_audit.seccomp.terms import ALL_BITS

# Calls whose path strace decodes: the index of the path argument, and that of the open flags.
PATH_CALLS: dict[str, tuple[int, int | None]] = {
    "open": (0, 1),
    "openat": (1, 2),
    "execve": (0, None),
    "access": (0, None),
    "faccessat": (1, None),
    "faccessat2": (1, None),
    "stat": (0, None),
    "newfstatat": (1, None),
    "statx": (1, None),
}
_LINE_PATTERN = re.compile(r"(\d+) +\[ *(-?\d+)\] (.*)")  # thread id, system call number, text
_CALL_PATTERN = re.compile(r"(\w+)\((.*?)(?:\) +=\s(.*))?")  # name, arguments, result
_UNFINISHED_PATTERN = re.compile(r" <(unfinished|pid changed).*")
_NUMBER_PATTERN = re.compile(r"-?(0x[0-9a-f]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_HEX_STRING_PATTERN = re.compile(r"(?:\\x[0-9a-f]{2})+")
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


@dataclass
class Trace:
    exit_status: int = 0
    stdout_hash: str = ""
    calls: dict[Syscall, bool] = field(default_factory=dict)  # true if the call ever succeeded
    foreign_abi_calls: set[str] = field(default_factory=set)
    read_paths: set[Path] = field(default_factory=set)
    written_paths: set[Path] = field(default_factory=set)
    listed_directories: set[Path] = field(default_factory=set)

    def group_calls_by_name(self) -> Mapping[str, list[Syscall]]:
        names = get_native_abi().syscall_names
        calls_by_name = defaultdict(list)
        for call in self.calls:
            calls_by_name[names.get(call.number, str(call.number))].append(call)
        return calls_by_name


def parse_trace(lines: Iterable[str], recorded_arguments: Mapping[str, Collection[int]]) -> Trace:
    """Parse `lines`, keeping only the argument indexes that `recorded_arguments` lists by call.

    The other arguments become 0, so that a long trace has few distinct calls.
    """
    trace, abi = Trace(), get_native_abi()
    for call_index, (number, text) in enumerate(_join_interrupted_calls(lines)):
        match = _CALL_PATTERN.fullmatch(text)
        if not match:
            continue
        name, fields, result = match[1], match[2].split(", "), match[3] or "?"
        has_succeeded = not result.startswith("-1 ")
        if call_index == 0:  # strace's execve of the workload, not a call of the workload
            if not has_succeeded:
                break
        elif abi.syscall_numbers.get(name, number) != number:
            trace.foreign_abi_calls.add(name)
        else:
            args = [0] * ARGUMENT_COUNT
            for index in recorded_arguments.get(name, ()):
                args[index] = _parse_number(fields[index]) if index < len(fields) else 0
            call = Syscall(abi.arch, number, tuple(args))
            trace.calls[call] = trace.calls.get(call, False) or has_succeeded
        if has_succeeded and name in PATH_CALLS:
            _record_path(trace, name, fields)
    return trace


def _join_interrupted_calls(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each call's number and text, joining its "unfinished" and "resumed" lines."""
    unfinished_calls: dict[str, tuple[int, str]] = {}
    for line in lines:
        if match := _LINE_PATTERN.match(line):
            thread_id, number, text = match[1], int(match[2]), match[3]
            if text.startswith("<... "):
                _, prefix = unfinished_calls.pop(thread_id, (0, ""))
                text = prefix + text.partition(" resumed>")[2]
            elif thread_id in unfinished_calls:
                yield unfinished_calls.pop(thread_id)
            if marker := _UNFINISHED_PATTERN.search(text):
                unfinished_calls[thread_id] = (number, text[: marker.start()])
            else:
                yield number, text
    yield from unfinished_calls.values()


def _parse_number(text: str) -> int:
    match = _NUMBER_PATTERN.match(text)
    if not match:
        return 0
    return int(match[0], 8 if match["octal"] else 0) & ALL_BITS


def _parse_string(text: str) -> str:
    match = _HEX_STRING_PATTERN.search(text)
    return os.fsdecode(bytes.fromhex(match[0].replace("\\x", ""))) if match else ""


def _record_path(trace: Trace, name: str, fields: Sequence[str]) -> None:
    path_index, flags_index = PATH_CALLS[name]
    if len(fields) <= (flags_index or path_index) or not _parse_string(fields[path_index]):
        return
    # In the *at calls, the first argument is a descriptor that strace annotates with its path.
    directory = Path(_parse_string(fields[0]) if path_index else "").absolute()
    path = Path(os.path.normpath(directory / _parse_string(fields[path_index])))
    flags = _parse_number(fields[flags_index]) if flags_index else 0
    (trace.written_paths if flags & _WRITE_FLAGS else trace.read_paths).add(path)
    if flags & os.O_DIRECTORY and not flags & _WRITE_FLAGS:
        trace.listed_directories.add(path)
