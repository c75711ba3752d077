"""The commands that build and start a program in each language."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Language:
    """In commands, "{flags}" expands to the case's flags and "{program}" to the artifact."""

    name: str
    suffix: str
    comment_prefix: str = "//"
    profile: str = "native"
    prelude: Literal["header", "before", "after", "beside"]  # its position relative to the case
    source_name: str
    artifact: str = "main"  # the file or directory that the run needs
    compile_command: tuple[str, ...] = ()
    interpreter_command: tuple[str, ...] = ()


_C_OPTIONS = ("-O1", "-w", "-pthread", "-D_GNU_SOURCE=", "-I.", "-o", "main")

LANGUAGES = {
    language.name: language
    for language in (
        Language(
            name="c",
            suffix=".c",
            prelude="header",
            source_name="main.c",
            compile_command=("gcc", "-std=gnu17", *_C_OPTIONS, "main.c", "{flags}", "-lm"),
        ),
        Language(
            name="cpp",
            suffix=".cpp",
            prelude="header",
            source_name="main.cpp",
            compile_command=("g++", "-std=gnu++20", *_C_OPTIONS, "main.cpp", "{flags}"),
        ),
        Language(
            name="rust",
            suffix=".rs",
            prelude="after",
            source_name="main.rs",
            compile_command=(
                *("rustc", "--edition=2021", "-Awarnings", "-Cstrip=symbols"),
                *("{flags}", "main.rs"),
            ),
        ),
        Language(
            name="go",
            suffix=".go",
            profile="go",
            prelude="beside",
            source_name="main.go",
            compile_command=(
                *("go", "build", "-ldflags=-s", "-o", "main"),
                *("{flags}", "main.go", "prelude.go"),
            ),
        ),
        Language(
            name="java",
            suffix=".java",
            profile="java",
            prelude="after",
            source_name="Main.java",
            artifact="classes",
            compile_command=(
                *("javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"),
                *("-encoding", "UTF-8", "-d", "classes", "Main.java"),
            ),
            interpreter_command=("java", "{flags}", "-cp", "{program}", "Main"),
        ),
        Language(
            name="python",
            suffix=".py",
            comment_prefix="#",
            profile="python",
            prelude="before",
            source_name="main.py",
            artifact="main.py",
            interpreter_command=("python3", "{flags}", "{program}"),
        ),
        Language(
            name="node",
            suffix=".js",
            profile="node",
            prelude="before",
            source_name="main.js",
            artifact="main.js",
            interpreter_command=("node", "{flags}", "{program}"),
        ),
        Language(
            name="shell",
            suffix=".sh",
            comment_prefix="#",
            profile="shell",
            prelude="before",
            source_name="main.sh",
            artifact="main.sh",
            interpreter_command=("sh", "{flags}", "{program}"),
        ),
    )
}
BY_SUFFIX = {language.suffix: language for language in LANGUAGES.values()}


# Arguments with which an interpreter prints its own path.
_PATH_QUERIES = {
    "python3": ("-c", "import sys; print(sys.executable)"),
    "node": ("-p", "process.execPath"),
}
_QUERY_TIMEOUT_S = 120


def _query_path(tool: Path, *arguments: str) -> Path | None:
    """Run `tool` and return the existing absolute path that it prints, or None."""
    completed = subprocess.run(
        [tool, *arguments],
        cwd="/",  # a version file in the working directory would affect a shim
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_QUERY_TIMEOUT_S,
    )
    path = Path(os.fsdecode(completed.stdout.strip()))
    return path if completed.returncode == 0 and path.is_absolute() and path.exists() else None


@cache
def find_tool(name: str) -> Path | None:
    """Return the path of the compiler or interpreter `name`, or None if it is not installed.

    A version manager's shim, which most sandboxes cannot run, is resolved to the interpreter that
    it selects.
    """
    directories = [os.environ.get("PATH", ""), "/usr/bin", "/bin", "/usr/local/go/bin"]
    path = shutil.which(name, path=os.pathsep.join([*directories, f"{Path.home()}/.cargo/bin"]))
    if not path:
        return None
    tool = Path(path).absolute()
    is_shim = tool.parent.name == "shims" and name in _PATH_QUERIES
    if not is_shim:
        return tool
    selected = _query_path(tool, *_PATH_QUERIES[name])
    return selected and selected.parent.resolve() / selected.name


@cache
def find_cpp_library_directory() -> Path | None:
    """Return the directory of g++'s libstdc++, or None if it is the distribution's."""
    compiler = find_tool("g++")
    library = compiler and _query_path(compiler, "-print-file-name=libstdc++.so")
    if not library or library.resolve().is_relative_to(Path("/usr/lib")):
        return None
    return library.resolve().parent


def list_toolchain_paths(language: Language) -> tuple[Path, ...]:
    """Return the paths outside /usr that a program in `language` needs at run time."""
    paths = [find_cpp_library_directory()] if language.name == "cpp" else []
    if language.interpreter_command and (tool := find_tool(language.interpreter_command[0])):
        names = dict.fromkeys((tool.parent.resolve() / tool.name, tool.resolve()))
        paths += [name.parents[1] if name.parent.name == "bin" else name for name in names]
    return tuple(dict.fromkeys(path for path in paths if path and not path.is_relative_to("/usr")))
