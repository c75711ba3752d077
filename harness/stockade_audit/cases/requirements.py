"""Checks the host requirements in a case's `needs` key.

Each `_check_*` function returns the reason why its requirement is unmet, or None if it is met.
"""

import errno
import platform
import re
import socket
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

from stockade_audit.cases.languages import LANGUAGES, find_tool
from stockade_audit.cases.model import Case
from stockade_audit.core import paths
from stockade_audit.isolation import linux

_LANDLOCK_CREATE_RULESET_VERSION = 1


def _check_arch(name: str) -> str | None:
    return None if platform.machine() == name else f"this machine is {platform.machine()}"


def _check_program(name: str) -> str | None:
    return None if find_tool(name) else f"{name} is not installed"


def _check_path(name: str) -> str | None:
    return None if Path(name).exists() else f"{name} does not exist"


def _check_kernel_version(required: str) -> str | None:
    return None if linux.is_kernel_at_least(required) else f"the kernel is {platform.release()}"


def _check_landlock_abi(required: str) -> str | None:
    try:
        version = linux.call_libc(
            "landlock_create_ruleset", None, 0, _LANDLOCK_CREATE_RULESET_VERSION
        )
    except OSError:
        version = 0
    return None if version >= int(required) else f"the kernel's Landlock ABI is {version}"


def _check_core_dumps() -> str | None:
    completed = subprocess.run(["prlimit", "--core=2", "true"], capture_output=True)
    return "the hard limit on core dumps cannot be raised" if completed.returncode else None


def _check_abi(abi: str) -> str | None:
    completed = subprocess.run([paths.find_program("stockade-has"), abi])
    return f"the kernel has no {abi} entry" if completed.returncode else None


@cache
def _list_kernel_syscalls() -> frozenset[str]:
    """Return the system calls built into the kernel, or an empty set without /proc/kallsyms.

    A call that is configured out has only a weak symbol.
    """
    symbols = Path("/proc/kallsyms")
    text = symbols.read_text() if symbols.exists() else ""
    return frozenset(re.findall(r" T __\w+64_sys_(\w+)\n", text))


def _check_syscall(name: str) -> str | None:
    """Check for `name` without calling it. Without a symbol table, the control run decides."""
    syscalls = _list_kernel_syscalls()
    is_present = not syscalls or bool(
        syscalls & {name, f"new{name}", name.replace("umount2", "umount")}
    )
    return None if is_present else f"the kernel was built without {name}"


def _check_address_family(name: str) -> str | None:
    """Create a socket of the family `name`, without binding or connecting it."""
    family = int(name) if name.isdigit() else getattr(socket, name, None)
    if family is None:
        return f"the address family {name} is unknown"
    try:
        socket.socket(family, socket.SOCK_STREAM).close()
    except OSError as error:
        if error.errno == errno.EAFNOSUPPORT:
            return f"the kernel has no {name}"
    return None


def _check_sysctl(setting: str) -> str | None:
    name, _, required = setting.partition("=")
    file = Path("/proc/sys", *name.split("."))
    if not file.exists():
        return f"the sysctl {name} does not exist"
    value = file.read_text().strip()
    return None if value == required or not required else f"{name} is {value}"


_CHECKS_WITH_VALUE: dict[str, Callable[[str], str | None]] = {
    "arch": _check_arch,
    "program": _check_program,
    "path": _check_path,
    "kernel": _check_kernel_version,
    "landlock": _check_landlock_abi,
    "syscall": _check_syscall,
    "family": _check_address_family,
    "sysctl": _check_sysctl,
}
_CHECKS_WITHOUT_VALUE: dict[str, Callable[[], str | None]] = {
    "ipv6": lambda: _check_sysctl("net.ipv6.conf.default.disable_ipv6=0"),
    "core-dumps": _check_core_dumps,
    "i386": lambda: _check_abi("i386"),
    "x32": lambda: _check_abi("x32"),
}


def validate_requirement(requirement: str) -> None:
    """Raise ValueError if `requirement` is not a valid entry of `needs`."""
    kind, _, value = requirement.partition(":")
    if requirement not in _CHECKS_WITHOUT_VALUE and not (kind in _CHECKS_WITH_VALUE and value):
        valid_names = ", ".join(
            [*(f"{name}:..." for name in _CHECKS_WITH_VALUE), *_CHECKS_WITHOUT_VALUE]
        )
        raise ValueError(f"unknown need {requirement!r}; use one of {valid_names}")
    if kind == "landlock" and not value.isdecimal():
        raise ValueError(f"the need {requirement!r} must give an ABI version, as in landlock:4")


@cache
def _check_requirement(requirement: str) -> str | None:
    kind, _, value = requirement.partition(":")
    return (
        _CHECKS_WITHOUT_VALUE[requirement]()
        if requirement in _CHECKS_WITHOUT_VALUE
        else _CHECKS_WITH_VALUE[kind](value)
    )


def find_unmet_requirement(case: Case) -> str | None:
    """Return the reason why this host cannot run `case`, or None."""
    language = LANGUAGES[case.language]
    tools = [
        f"program:{command[0]}"
        for command in (language.compile_command, language.interpreter_command)
        if command
    ]
    for requirement in (*tools, *case.needs):
        if reason := _check_requirement(requirement):
            return f"needs {requirement}: {reason}"
    return None


def find_unmet_kernel_requirement(case: Case) -> str | None:
    """Like `find_unmet_requirement`, but ignore programs and paths, which can be installed."""
    for requirement in case.needs:
        if not requirement.startswith(("program:", "path:")) and (
            reason := _check_requirement(requirement)
        ):
            return f"needs {requirement}: {reason}"
    return None
