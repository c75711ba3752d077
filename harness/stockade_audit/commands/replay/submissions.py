"""Finds the submissions and input files in a directory tree, and compiles the submissions."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stockade_audit.cases.languages import BY_SUFFIX, LANGUAGES, Language, find_tool
from stockade_audit.core.errors import UsageError
from stockade_audit.engine.sandbox import Sandbox

_INPUT_SUFFIX = ".in"
_MAX_INPUT_BYTES = 256 << 20

type _Substitutions = dict[str, tuple[str, ...]]  # replacements for the arguments of a command


class UnusableSubmissionError(Exception):
    """A submission cannot be compiled or started."""


@dataclass(frozen=True)
class AcceptedSubmission:
    path: Path
    language: Language | None  # None for an executable
    inputs: tuple[Path, ...]


@dataclass(frozen=True)
class PreparedSubmission:
    argv: tuple[str, ...]
    profile: str
    read_only_files: tuple[Path, ...] = ()  # the script or classes that an interpreter reads


def _is_elf_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _raise_error(error: OSError) -> None:
    raise error


def _walk_submissions(root: Path) -> Iterator[AcceptedSubmission]:
    inputs_by_directory: dict[Path, tuple[Path, ...]] = {}
    for directory_name, subdirectories, file_names in os.walk(root, onerror=_raise_error):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        directory = Path(directory_name)
        files = [directory / name for name in sorted(file_names) if not name.startswith(".")]
        inputs = tuple(file for file in files if file.suffix.lower() == _INPUT_SUFFIX)
        inputs_by_directory[directory] = inputs or inputs_by_directory.get(directory.parent, ())
        for file in filter(Path.is_file, files):
            language = BY_SUFFIX.get(file.suffix.lower().replace(".cc", ".cpp"))
            if language or _is_elf_file(file):
                yield AcceptedSubmission(file, language, inputs_by_directory[directory])


def find_submissions(root: Path) -> list[AcceptedSubmission]:
    """Return each program under `root`, with the inputs of its directory or nearest ancestor."""
    try:
        submissions = list(_walk_submissions(root))
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from error
    if not submissions:
        raise UsageError(
            f"{root} contains no executable, and no file ending in {', '.join(BY_SUFFIX)}"
        )
    return submissions


def read_input_file(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > _MAX_INPUT_BYTES:
        raise UnusableSubmissionError(
            f"{path} is not a file of {_MAX_INPUT_BYTES >> 20} MiB or less"
        )
    return path.read_bytes()


def _expand_command(template: tuple[str, ...], substitutions: _Substitutions) -> tuple[str, ...]:
    """Resolve the tool that `template` starts with, and apply `substitutions` to its arguments."""
    tool = find_tool(template[0])
    if tool is None:
        raise UnusableSubmissionError(f"{template[0]} is not installed")
    command = [str(tool)]
    for argument in template[1:]:
        command += substitutions.get(argument, (argument,))
    return tuple(command)


def prepare_submission(
    submission: AcceptedSubmission, sandbox: Sandbox, build_directory: Path, go_cache: Path
) -> PreparedSubmission:
    """Copy `submission` to `build_directory`. It is untrusted, so it is compiled in `sandbox`."""
    language = submission.language
    artifact = build_directory / (language.artifact if language else "main")
    source = build_directory / language.source_name if language else artifact
    build_directory.chmod(0o755)
    shutil.copyfile(submission.path, source)
    source.chmod(0o755)
    if language is None:
        return PreparedSubmission((str(artifact),), "native")

    substitutions: _Substitutions = {"{flags}": (), "prelude.go": ()}
    substitutions |= dict.fromkeys(("{program}", language.artifact), (str(artifact),))
    substitutions[language.source_name] = (str(source),)
    if language.compile_command:
        flags = ("-O", "-o", str(artifact)) if language is LANGUAGES["rust"] else ()
        command = _expand_command(
            language.compile_command, substitutions | {"{flags}": flags, "-O1": ("-O2",)}
        )
        env = {"GOCACHE": str(go_cache), "GO111MODULE": "off"}
        result = sandbox.run(command, profile="compile", rw=[build_directory, go_cache], env=env)
        if result.verdict != "ok":
            raise UnusableSubmissionError(
                f"it does not compile: {result.error or result.stderr or result.verdict}"
            )
    if language.interpreter_command:
        argv = _expand_command(language.interpreter_command, substitutions)
        return PreparedSubmission(argv, language.profile, (artifact,))
    return PreparedSubmission((str(artifact),), language.profile)
