"""A target defined by a TOML file. docs/other-sandboxes.md describes the format."""

import re
import shutil
import signal
import subprocess
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from stockade_audit.cases.model import VERDICTS, Case
from stockade_audit.core import documents
from stockade_audit.core.errors import UsageError
from stockade_audit.core.limits import LIMIT_PARSERS, divide_rounding_up, parse_duration, parse_size
from stockade_audit.core.results import LAYERS, TargetInfo
from stockade_audit.core.text import escape_line
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import (
    CannotRunError,
    RunReport,
    RunRequest,
    Target,
    hash_file,
    read_result_file,
)

_MAX_FILE_BYTES = 1 << 20
_PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_]+)\}")
_STREAMS = ("stdin", "stdout", "stderr")
_SCALAR_PLACEHOLDERS = (*_STREAMS, "result", "workdir", "program", "profile", "here")
_LIST_PLACEHOLDERS = ("{options}", "{argv}", "{args}")
_UNITS = {
    parse_duration: {"us": 1, "ms": 10**3, "s": 10**6},
    parse_size: {"bytes": 1, "kib": 2**10, "mib": 2**20},
}
_OPTION_PLACEHOLDERS = {
    "read_only": ("path",),
    "writable": ("path",),
    "env": ("name", "value"),
    **{name: tuple(_UNITS.get(parser, ["count"])) for name, parser in LIMIT_PARSERS.items()},
}
_LIMIT_OF_CANARY = {"cpu-time": "cpu_time", "wall-time": "wall_time"} | {
    name: name for name in ("memory", "processes", "output")
}


class _VerdictRule(msgspec.Struct, forbid_unknown_fields=True):
    verdict: str
    status: list[int] = []
    matches: str = ""


class _TargetDescription(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    command: Annotated[list[str], msgspec.Meta(min_length=1)]
    schema: Literal[1] = 1
    version: list[str] = []
    layers: list[str] | None = None
    options: dict[str, list[str]] = {}
    verdicts: list[_VerdictRule] = []


def _validate_placeholders(templates: Iterable[str], valid_names: Iterable[str], key: str) -> None:
    """Raise ValueError, naming `key`, if `templates` use a placeholder not in `valid_names`."""
    for template in templates:
        for name in _PLACEHOLDER.findall(template):
            if name not in valid_names:
                choices = ", ".join(f"{{{valid_name}}}" for valid_name in valid_names)
                raise ValueError(
                    f"{key} cannot contain {{{name}}} in that position; it may use {choices}"
                )


def _validate_description(description: _TargetDescription) -> None:
    if not re.fullmatch(r"[\w.+-]+", description.name):
        raise ValueError(f"name {description.name!r} must consist of letters, digits and . _ + -")
    command = description.command
    scalar_arguments = [argument for argument in command if argument not in _LIST_PLACEHOLDERS]
    _validate_placeholders(scalar_arguments, _SCALAR_PLACEHOLDERS, "command")
    if "{argv}" not in command and not any("{program}" in argument for argument in command):
        raise ValueError('command does not include the program; add "{argv}"')
    if description.options and "{options}" not in command:
        raise ValueError('command has no "{options}", so the options would never be used')
    for name, templates in description.options.items():
        if name not in _OPTION_PLACEHOLDERS:
            raise ValueError(
                f"unknown option {name!r}; use one of {', '.join(_OPTION_PLACEHOLDERS)}"
            )
        _validate_placeholders(templates, _OPTION_PLACEHOLDERS[name], f"options.{name}")
    for layer in description.layers or ():
        if layer not in LAYERS:
            raise ValueError(f"unknown layer {layer!r}; use one of {', '.join(LAYERS)}")
    for rule in description.verdicts:
        if rule.verdict not in VERDICTS:
            raise ValueError(f"unknown verdict {rule.verdict!r}; use one of {', '.join(VERDICTS)}")
        re.compile(rule.matches)


def _expand_placeholders(templates: Iterable[str], values: Mapping[str, object]) -> list[str]:
    return [
        _PLACEHOLDER.sub(lambda match: str(values[match[1]]), argument) for argument in templates
    ]


@dataclass(frozen=True)
class TomlTarget(Target):
    name: str
    target_argument: str  # the value of --target
    description_dir: Path
    program: Path
    description: _TargetDescription

    @classmethod
    def from_file(
        cls, file: Path, target_argument: str = "", program: Path | None = None
    ) -> TomlTarget:
        """Load the description in `file`. `program` overrides the command's first argument."""
        try:
            text = documents.read_text(file, _MAX_FILE_BYTES)
            description = msgspec.convert(tomllib.loads(text), _TargetDescription)
            _validate_description(description)
        except (ValueError, msgspec.ValidationError, re.error, RecursionError) as error:
            raise UsageError(escape_line(f"{file}: {error}")) from error
        description_dir = file.absolute().parent
        program_name = str(
            program or description.command[0].replace("{here}", str(description_dir))
        )
        program_path = shutil.which(
            description_dir / program_name if "/" in program_name else program_name
        )
        if not program_path:
            raise UsageError(
                f"the target {description.name} needs {program_name}, which is not installed"
            )
        target_argument = target_argument or str(file.absolute())
        return cls(
            description.name,
            target_argument,
            description_dir,
            Path(program_path).absolute(),
            description,
        )

    def get_info(self) -> TargetInfo:
        version = ""
        if self.description.version:
            completed = subprocess.run(
                [self.program, *self.description.version],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
            )
            version = (completed.stdout or completed.stderr).strip().partition("\n")[0]
        options = {
            name: " ".join(templates) for name, templates in self.description.options.items()
        }
        return TargetInfo(
            name=self.name,
            version=version,
            configuration={"command": " ".join(self.description.command), **options},
            runner_hash=hash_file(self.program),
        )

    def get_cli_options(self) -> list[str]:
        return ["--target", self.target_argument]

    def claims_to_stop(self, case: Case) -> bool:
        limits = [
            _LIMIT_OF_CANARY[canary.kind]
            for canary in case.canaries
            if canary.kind in _LIMIT_OF_CANARY
        ]
        if limits:
            return all(name in self.description.options for name in limits)
        if self.description.layers is None or not case.is_hostile:
            return True
        if case.is_self_reported:
            return case.is_forbidden_call and "seccomp" in self.description.layers
        return any(set(claim.split("+")) <= set(self.description.layers) for claim in case.layers)

    def _expand_options(self, request: RunRequest) -> list[str]:
        """Return the arguments that replace "{options}" for `request`."""
        templates = self.description.options
        for name, requested in (("writable", request.writable), ("env", request.env)):
            if requested and name not in templates:
                raise CannotRunError(f"the description of {self.name} has no options.{name}")
        substitutions: list[tuple[str, Mapping[str, object]]] = [
            *(("read_only", {"path": path}) for path in self._list_read_only_paths(request)),
            *(("writable", {"path": path}) for path in request.writable),
            *(("env", {"name": name, "value": value}) for name, value in request.env.items()),
        ]
        for name, value in request.limits.to_dict().items():
            units = _UNITS.get(LIMIT_PARSERS[name], {"count": 1})
            substitutions.append(
                (name, {unit: divide_rounding_up(value, factor) for unit, factor in units.items()})
            )
        return [
            argument
            for name, values in substitutions
            for argument in _expand_placeholders(templates.get(name, []), values)
        ]

    @staticmethod
    def _list_read_only_paths(request: RunRequest) -> list[Path]:
        program = request.program_files or [Path(request.argv[0])]
        return [*program, *request.toolchain_paths, *request.read_only]

    def build_command(self, request: RunRequest) -> list[str]:
        values = {name: getattr(request, name) for name in (*_STREAMS, "workdir", "profile")}
        values |= {
            "result": request.result_file,
            "program": request.argv[0],
            "here": self.description_dir,
        }
        lists = {"{options}": self._expand_options(request), "{argv}": [*request.argv]}
        lists["{args}"] = [*request.argv[1:]]
        argv = [str(self.program)]
        for argument in self.description.command[1:]:
            argv += (
                lists[argument] if argument in lists else _expand_placeholders([argument], values)
            )
        return argv

    def run_program(self, request: RunRequest, environment: TrialEnvironment) -> RunReport:
        placeholders = set(_PLACEHOLDER.findall(" ".join(self.description.command)))
        streams = {name: getattr(request, name) for name in _STREAMS if name not in placeholders}
        completed = environment.run_command(
            self.build_command(request), cwd=request.workdir, **streams
        )
        raw = read_result_file(request.result_file) + completed.stdout + completed.stderr
        status = completed.status if completed.status >= 0 else 128 - completed.status
        for rule in self.description.verdicts:
            if status in (rule.status or [status]) and re.search(rule.matches, raw, re.MULTILINE):
                return RunReport(verdict=rule.verdict, raw=raw, error=completed.stderr[:300])
        if status == 128 + signal.SIGSYS:
            return RunReport(verdict="forbidden-syscall", raw=raw)
        return RunReport(verdict="runtime-error" if status else "ok", raw=raw)
