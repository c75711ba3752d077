"""Findings about the paths, devices and limits of a Stockade profile."""

from collections.abc import Iterator

from stockade_audit.commands.review.records import ProfileFinding
from stockade_audit.seccomp.catalog import HIGH, MEDIUM
from stockade_audit.seccomp.profile_settings import ProfileSettings, is_path_included

_SENSITIVE_PATHS = (
    "/etc/shadow", "/home/user", "/root/.ssh", "/run/secrets", "/proc/1", "/dev/mem",
)  # fmt: skip
_HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


def check_settings(settings: ProfileSettings) -> Iterator[ProfileFinding]:
    risky_paths = [
        pattern
        for pattern in settings.paths
        if any(is_path_included(path, pattern) for path in _SENSITIVE_PATHS)
    ]
    risky_paths += [device for device in settings.devices if device not in _HARMLESS_DEVICES]
    for path in risky_paths:
        yield ProfileFinding(
            id="wide-path",
            severity=HIGH,
            title=f"{path} is visible",
            why="It can contain the host's secrets or sockets, or expose a kernel driver.",
            fix="Remove it, or list only the files that the program needs.",
        )
    for name, limit in settings.limits.items():
        if limit is None:
            yield ProfileFinding(
                id="no-limit",
                severity=MEDIUM,
                title=f"{name} has no limit",
                why="Unless the caller sets one, a program can exhaust this resource on the host.",
                fix=f"Set limits.{name}.",
            )
