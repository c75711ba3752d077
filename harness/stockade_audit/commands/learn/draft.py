"""A learned profile, and its rendering as YAML."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from stockade_audit.commands.learn.grants import Grant, PathGrant, SyscallGrant
from stockade_audit.core.text import escape_line
from stockade_audit.seccomp.profile_settings import format_limit
from stockade_audit.seccomp.terms import format_argument

_LINE_WIDTH = 100


@dataclass(frozen=True)
class DraftProfile:
    base: str  # the profile that it extends
    command: str  # the traced command line, for the description
    grants: tuple[Grant, ...]
    killed_calls: tuple[str, ...] = ()
    limits: Mapping[str, int] = field(default_factory=dict)

    @property
    def syscall_grants(self) -> list[SyscallGrant]:
        return sorted(grant for grant in self.grants if isinstance(grant, SyscallGrant))

    def to_yaml(self) -> str:
        return "".join(f"{line}\n" for line in self._generate_lines())

    def _get_paths(self, profile_key: str) -> list[str]:
        return sorted(
            str(grant.path)
            for grant in self.grants
            if isinstance(grant, PathGrant) and grant.profile_key == profile_key
        )

    def _generate_lines(self) -> Iterator[str]:
        yield "version: 1"
        yield f"description: {_quote_yaml(f'Learned from {escape_line(self.command)}')}"
        yield f"extends: {_quote_yaml(self.base)}"
        if self.limits:
            yield "limits:"
            for name, value in self.limits.items():
                yield f"  {name}: {format_limit(name, value)}"
        for key in ("paths", "devices"):
            if paths := self._get_paths(key):
                yield f"{key}:"
                yield from (f"  - {_quote_yaml(_escape_glob(path))}" for path in paths)
        if self._get_paths("proc"):
            yield "proc: true"
        if self.syscall_grants or self.killed_calls:
            yield "syscalls:"
        for grant in self.syscall_grants:
            yield from _format_rule(grant)
        if self.killed_calls:
            yield from textwrap.wrap(
                f"- kill: [{', '.join(self.killed_calls)}]",
                width=_LINE_WIDTH,
                initial_indent="  ",
                subsequent_indent=" " * len("  - kill: ["),
            )
            yield "    reason: The workload never made these calls."


def describe_risks(grant: SyscallGrant) -> list[str]:
    return [
        f"RISKY ({risk.severity}): {grant.name} lets a program {risk.ability}. {risk.impact}"
        for risk in grant.find_risks()
    ]


def _format_rule(grant: SyscallGrant) -> Iterator[str]:
    for warning in describe_risks(grant):
        yield from textwrap.wrap(
            warning, width=_LINE_WIDTH, initial_indent="  # ", subsequent_indent="  # "
        )
    yield f"  - allow: {grant.name}"
    if grant.selector_values:
        conditions = (
            f"arg{index}: {{is: {format_argument(value)}, bits: 32}}"
            for index, value in grant.selector_values
        )
        yield f"    when: {{{', '.join(conditions)}}}"
    yield "    reason: The workload makes this call."


def _escape_glob(path: str) -> str:
    return re.sub(r"[*?[\\]", r"\\\g<0>", path)


def _quote_yaml(text: str) -> str:
    """Return `text` as a plain scalar if that is safe, else as a JSON string, which is YAML."""
    is_plain = re.fullmatch(r"[A-Za-z/][\w./-]*( [\w./-]+)*", text, re.ASCII)
    return text if is_plain else json.dumps(text, ensure_ascii=False)
