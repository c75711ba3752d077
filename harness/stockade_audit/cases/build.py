"""Builds a case's program, cached by source, compiler and flags."""

import fcntl
import hashlib
import hmac
import os
import re
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from stockade_audit.cases.languages import (
    LANGUAGES,
    Language,
    find_cpp_library_directory,
    find_tool,
    list_toolchain_paths,
)
from stockade_audit.cases.model import Case
from stockade_audit.core import paths

_MODULUS = 2147483647  # must match the preludes in attacks/include
_COMPILE_TIMEOUT_S = 600
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
_MAX_UNUSED_AGE_S = 30 * 24 * 3600


class BuildError(Exception):
    """The program does not compile."""


@dataclass(frozen=True, kw_only=True)
class CaseProgram:
    """A built program, and the key with which it proves that it reached its attack."""

    artifact: Path | None  # in the cache; None for an installed program
    interpreter: tuple[str, ...]  # "{program}" expands to the artifact; empty for native code
    source: str
    key: int
    toolchain_paths: tuple[Path, ...] = ()

    def copy_to(self, directory: Path) -> tuple[Path, ...]:
        """Copy the artifact into `directory`, so that no run can modify the cached one."""
        if self.artifact is None:
            return ()
        copy = directory / self.artifact.name
        if self.artifact.is_dir():
            shutil.copytree(self.artifact, copy)
            for path in copy.rglob("*"):
                path.chmod(0o755)
        else:
            shutil.copyfile(self.artifact, copy)
        copy.chmod(0o755)
        return (copy,)

    def build_argv(self, copied_files: tuple[Path, ...]) -> tuple[str, ...]:
        """Return the command line that runs `copied_files`, the result of `copy_to`."""
        template = self.interpreter or ("{program}",)
        return tuple(
            str(copied_files[0]) if argument == "{program}" else argument for argument in template
        )

    def compute_proof(self, challenge: int) -> str:
        """Return the value that `armed()` prints for `challenge`.

        Inside the isolated environment only the program contains the key, so the sandbox under test
        cannot forge this value.
        """
        return str(challenge * self.key % _MODULUS)


def generate_challenge() -> int:
    return 10**8 + secrets.randbelow(_MODULUS - 10**8)


@contextmanager
def _lock_file(path: Path) -> Iterator[int]:
    fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX)
        yield fd
    finally:
        os.close(fd)


@cache
def _load_secret(path: Path) -> bytes:
    """Return the secret in `path`, generating it on first use."""
    with _lock_file(path) as fd:
        if not os.fstat(fd).st_size:
            os.write(fd, secrets.token_bytes(32))
        return os.pread(fd, 32, 0)


def _collect_sources(case: Case, language: Language, key: int) -> dict[str, str]:
    """Return the source files of `case` by name, with `key` substituted into the prelude."""
    include_dir = paths.get_corpus_dir() / "include"
    if not case.is_hostile:
        extra = {"prelude.go": "package main\n"} if language.prelude == "beside" else {}
        return {language.source_name: case.source} | extra
    if language.prelude == "header":
        # Cases may share headers in their own directory or in the corpus's include directory.
        headers = [*sorted(include_dir.glob("*.h")), *sorted(case.path.parent.glob("*.h"))]
        files = {header.name: header.read_text() for header in headers}
        files["attack.h"] = f"#define ATTACK_KEY {key}\n{files['attack.h']}"
        return {language.source_name: case.source} | files
    name = f"prelude{language.suffix}"
    prelude = (include_dir / name).read_text().replace("ATTACK_KEY", str(key))
    if language.prelude == "beside":
        return {language.source_name: case.source, name: prelude}
    parts = (prelude, case.source) if language.prelude == "before" else (case.source, prelude)
    return {language.source_name: "\n".join(parts)}


def _inline_headers(name: str, files: dict[str, str]) -> str:
    """Return `files[name]` with each header in `files` inlined at its first #include."""
    not_yet_included = dict(files)

    def expand_include(match: re.Match[str]) -> str:
        if match[1] not in files:
            return match[0]
        return _INCLUDE.sub(expand_include, not_yet_included.pop(match[1], ""))

    return _INCLUDE.sub(expand_include, not_yet_included.pop(name))


def _expand_command(template: tuple[str, ...], flags: tuple[str, ...]) -> tuple[str, ...]:
    """Return `template` with its tool resolved to a path and "{flags}" replaced by `flags`."""
    if not template:
        return ()
    argv = [str(find_tool(template[0]) or template[0])]
    for argument in template[1:]:
        argv += flags if argument == "{flags}" else [argument]
    return tuple(argv)


def _run_compiler(command: tuple[str, ...], directory: Path) -> None:
    environment = {"CGO_ENABLED": "0", "GO111MODULE": "off"}
    environment |= {"GOCACHE": str(paths.get_cache_dir() / "go"), "GOTOOLCHAIN": "local"}
    (directory / "tmp").mkdir()
    environment["TMPDIR"] = str(directory / "tmp")
    try:
        completed = subprocess.run(
            command,
            cwd=directory,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_COMPILE_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BuildError(str(error)) from error
    if completed.returncode:
        raise BuildError(completed.stdout.decode(errors="replace").strip()[:2000])


def build_program(case: Case) -> CaseProgram:
    """Build `case` unless it is cached. Safe to call from concurrent processes."""
    language = LANGUAGES[case.language]
    digest = hmac.digest(_load_secret(paths.get_secret_file()), case.source.encode(), "sha256")
    key = 10**8 + int.from_bytes(digest) % (_MODULUS - 10**8)
    files = _collect_sources(case, language, key)
    flags = case.flags
    # Other sandboxes hide /etc/ld.so.cache, so the loader needs an rpath to find libstdc++.
    if case.language == "cpp" and (directory := find_cpp_library_directory()):
        flags = (*flags, f"-Wl,-rpath,{directory}")
    command = _expand_command(language.compile_command, flags)
    compiler = Path(command[0]).stat() if command else None
    cache_key = (files, command, compiler and (compiler.st_size, compiler.st_mtime_ns))
    programs_dir = paths.get_cache_dir() / "programs"
    entry_dir = programs_dir / hashlib.sha256(repr(cache_key).encode()).hexdigest()[:32]
    artifact = entry_dir / language.artifact
    entry_dir.mkdir(parents=True, exist_ok=True)
    with _lock_file(entry_dir / "lock"):
        os.utime(entry_dir)
        if not artifact.exists():
            build_dir = entry_dir / "work"
            shutil.rmtree(build_dir, ignore_errors=True)
            build_dir.mkdir()
            try:
                for name, text in files.items():
                    (build_dir / name).write_text(text)
                if command:
                    _run_compiler(command, build_dir)
                (build_dir / language.artifact).rename(artifact)
            finally:
                shutil.rmtree(build_dir)
    return CaseProgram(
        artifact=artifact,
        interpreter=_expand_command(language.interpreter_command, case.flags),
        source=_inline_headers(language.source_name, files),
        key=key,
        toolchain_paths=list_toolchain_paths(language),
    )


def prune_cache() -> None:
    """Remove the cached programs that no audit has used for `_MAX_UNUSED_AGE_S`."""
    for entry_dir in (paths.get_cache_dir() / "programs").glob("*"):
        if entry_dir.stat().st_mtime < time.time() - _MAX_UNUSED_AGE_S:
            shutil.rmtree(entry_dir, ignore_errors=True)
