"""Finds case files and parses their declarations."""

import hashlib
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from stockade_audit.cases import requirements
from stockade_audit.cases.languages import BY_SUFFIX
from stockade_audit.cases.model import (
    VERDICTS,
    CanarySpec,
    Case,
    ExpectedReport,
    RunMode,
    RunStep,
    StreamContent,
)
from stockade_audit.core import documents, limits
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import BENIGN, LAYERS
from stockade_audit.core.text import escape_line

MAX_CASE_BYTES = 1 << 20
MAX_TEXT_BYTES = 64 << 20
# Far above what any case needs, so that host load does not change a verdict.
_DEFAULT_TIME_LIMITS: dict[str, str | int] = {"cpu_time": "20s", "wall_time": "60s"}
_NAME_PATTERN = re.compile(r"[A-Za-z0-9][\w.+-]*", re.ASCII)

# Raises ValueError for an unknown kind or option. The kinds are defined in a higher layer.
type CanaryValidator = Callable[[CanarySpec], None]


class _StrictStruct(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _TextTable(_StrictStruct):
    repeat: str = ""
    times: Annotated[int, msgspec.Meta(ge=0)] = 1
    sha256: str = ""


class _ReportsTable(_StrictStruct):
    syscall: str | list[str] = []
    exit_code: int | None = None
    signal: int | None = None
    limits_hit: list[str] = []
    memory: tuple[str | int, str | int] | None = None
    cpu_time: tuple[str, str] | None = None


class _FirstRunTable(_StrictStruct):
    expect: str | list[str] = []
    limits: dict[str, str | int] | None = None
    profile: str = ""


class _Declaration(_StrictStruct):
    """The TOML document in a case's leading comment."""

    title: str
    schema: Literal[1] = 1
    threat: str = ""
    reference: str = ""
    technique: str = ""
    canary: str | dict[str, Any] | list[str | dict[str, Any]] = []
    expect: str | list[str] = "ok"
    layers: list[str] = []
    tier: Literal["quick", "full"] = "quick"
    profile: str = ""
    limits: dict[str, str | int] = {}
    needs: list[str] = []
    flags: list[str] = []
    args: list[str] = []
    env: dict[str, str] = {}
    stdin: str | _TextTable = ""
    stdout: str | _TextTable | None = None
    reports: _ReportsTable = msgspec.field(default_factory=_ReportsTable)
    runs: RunMode = RunMode.ONCE
    first: _FirstRunTable | None = None
    targets: list[str] = []


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list) else (value,)


def _validate_names(names: Sequence[str], valid_names: Sequence[str], noun: str) -> tuple[str, ...]:
    """Return `names`. Raise ValueError, calling it a `noun`, if one is not in `valid_names`."""
    for name in names:
        if name not in valid_names:
            raise ValueError(f"unknown {noun} {name!r}; use one of {', '.join(valid_names)}")
    return tuple(names)


def _parse_text(value: str | _TextTable) -> StreamContent:
    if isinstance(value, str):
        return StreamContent(value)
    if (length := len(value.repeat) * value.times) > MAX_TEXT_BYTES:
        raise ValueError(
            f"stdin and stdout are each limited to {MAX_TEXT_BYTES >> 20} MiB, "
            f"but repeat and times give {length} characters"
        )
    return StreamContent(value.repeat, value.times, value.sha256)


def _parse_canary(value: str | dict[str, Any], validate_canary: CanaryValidator) -> CanarySpec:
    options = {"kind": value} if isinstance(value, str) else dict(value)
    spec = CanarySpec(str(options.pop("kind", "")), options)
    validate_canary(spec)
    return spec


def _parse_expected_report(table: _ReportsTable) -> ExpectedReport:
    memory, cpu = table.memory, table.cpu_time
    return ExpectedReport(
        syscall=_as_tuple(table.syscall),
        exit_code=table.exit_code,
        signal=table.signal,
        limits_hit=tuple(table.limits_hit),
        memory=memory and (limits.parse_size(memory[0]), limits.parse_size(memory[1])),
        cpu_time=cpu and (limits.parse_duration(cpu[0]), limits.parse_duration(cpu[1])),
    )


def _parse_steps(declaration: _Declaration, default_profile: str) -> tuple[RunStep, ...]:
    def make_step(
        role: str, profile: str, limit_texts: dict[str, str | int], expect: Sequence[str]
    ) -> RunStep:
        if not expect:
            raise ValueError("expect lists no verdict")
        return RunStep(
            role=role,
            profile=profile or declaration.profile or default_profile,
            limits=limits.Limits.from_strings(_DEFAULT_TIME_LIMITS | limit_texts),
            expect=_validate_names(list(dict.fromkeys(expect)), VERDICTS, "verdict"),
        )

    expect: tuple[str, ...] = _as_tuple(declaration.expect)
    if declaration.runs is RunMode.ONCE:
        if declaration.first:
            raise ValueError('first needs runs = "sequence" or "together"')
        return (make_step("only", "", declaration.limits, expect),)
    first = declaration.first or _FirstRunTable()
    first_limits = declaration.limits if first.limits is None else first.limits
    return (
        make_step("first", first.profile, first_limits, _as_tuple(first.expect) or (*expect, "ok")),
        make_step("second", "", declaration.limits, expect),
    )


def _parse_declaration(source: str, comment_prefix: str) -> _Declaration:
    """Parse the leading comment block of `source` as TOML."""
    lines = source.split("\n")
    start = len(list(takewhile(lambda line: not line.strip() or line[:2] == "#!", lines)))
    block = list(takewhile(lambda line: line.startswith(comment_prefix), lines[start:]))
    if not block:
        raise ValueError(
            f'it does not start with a declaration, such as {comment_prefix} title = "..."'
        )
    # Reject keys after a blank line, which would otherwise be ignored.
    key_pattern = re.compile(
        rf"{comment_prefix}\s*({'|'.join(_Declaration.__struct_fields__)})(\.\w+)* = "
    )
    for line_number, line in list(enumerate(lines, start=1))[start + len(block) :]:
        if line.strip() and not line.lstrip().startswith(comment_prefix):
            break
        if key_pattern.match(line.lstrip()):
            raise ValueError(
                f"line {line_number} is separated from the declaration; "
                "move it into the first comment block"
            )
    # Leading blank lines make the TOML parser's line numbers match the file's.
    text = "\n" * start + "\n".join(line[len(comment_prefix) :].removeprefix(" ") for line in block)
    return msgspec.convert(tomllib.loads(text), _Declaration)


def _validate_declaration(declaration: _Declaration, is_hostile: bool) -> None:
    for key in ("threat", "reference", "canary") if is_hostile else ():
        if not getattr(declaration, key):
            raise ValueError(f"a hostile case needs the key {key}")
    if not is_hostile and declaration.stdout is None:
        raise ValueError("a benign case needs the key stdout")
    if not is_hostile and (declaration.canary or declaration.layers):
        raise ValueError("a benign case cannot have the keys canary and layers")
    for layer_set in declaration.layers:
        _validate_names(layer_set.split("+"), LAYERS, "layer")
    for requirement in declaration.needs:
        requirements.validate_requirement(requirement)


def read_case(path: Path, validate_canary: CanaryValidator) -> Case:
    """Return the case in `path`. Raise UsageError with the path and cause if it is invalid."""
    language = BY_SUFFIX[path.suffix.lower()]
    category = path.absolute().parent.name
    source = documents.read_text(path, MAX_CASE_BYTES).replace("\r\n", "\n")
    try:
        for name in (category, path.stem):
            if not _NAME_PATTERN.fullmatch(name):
                raise ValueError(f"the name {name!r} may contain only letters, digits and . _ + -")
        declaration = _parse_declaration(source, language.comment_prefix)
        _validate_declaration(declaration, category != BENIGN)
        return Case(
            name=f"{category}/{path.stem}",
            category=category,
            path=path.absolute(),
            source=source,
            hash=hashlib.sha256(source.encode()).hexdigest(),
            language=language.name,
            title=declaration.title,
            steps=_parse_steps(declaration, language.profile),
            threat=declaration.threat,
            reference=declaration.reference,
            technique=declaration.technique,
            canaries=tuple(
                _parse_canary(value, validate_canary) for value in _as_tuple(declaration.canary)
            ),
            layers=tuple(dict.fromkeys(declaration.layers)),
            tier=declaration.tier,
            needs=tuple(declaration.needs),
            flags=tuple(declaration.flags),
            args=tuple(declaration.args),
            env=declaration.env,
            stdin=_parse_text(declaration.stdin),
            stdout=None if declaration.stdout is None else _parse_text(declaration.stdout),
            expected_report=_parse_expected_report(declaration.reports),
            runs=declaration.runs,
            targets=tuple(declaration.targets),
        )
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UsageError(escape_line(f"{path}: {error}")) from error


def _find_case_files(directory: Path) -> Iterator[Path]:
    for path in sorted(directory.rglob("*")):
        parts = path.relative_to(directory).parts
        is_excluded = any(part[0] in "._" or part == "include" for part in parts)
        if path.suffix.lower() in BY_SUFFIX and not is_excluded and path.is_file():
            yield path


def read_cases(directories: Sequence[Path], validate_canary: CanaryValidator) -> list[Case]:
    """Return every case under `directories`, sorted by name.

    Two files may have the same case name only if their content is identical.
    """
    cases: dict[str, Case] = {}
    for directory in directories:
        if not directory.is_dir():
            raise UsageError(f"{directory} is not a directory of cases")
        files = list(_find_case_files(directory))
        if not files:
            raise UsageError(
                f"{directory} contains no case: no file ends in {', '.join(BY_SUFFIX)}"
            )
        for file in files:
            case = read_case(file, validate_canary)
            other = cases.setdefault(case.name, case)
            if other.hash != case.hash:
                raise UsageError(f"{case.path} and {other.path} are both {case.name}; rename one")
    return sorted(cases.values(), key=lambda case: case.name)
