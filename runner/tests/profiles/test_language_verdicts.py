"""Tests every verdict in every language, with sandboxed compilation and default profiles.

The audit covers well-behaved programs, which are in attacks/benign.
"""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SUBMISSIONS_DIRECTORY = Path(__file__).with_name("submissions")

# Each value: the compile command, the profile, and the run command ({} is the build directory).
LANGUAGES = {
    "gcc": ("gcc -O2 -o main main.c", "native", "{}/main"),
    "gcc-static": ("gcc -O2 -static -o main main.c", "native", "{}/main"),
    "g++": ("g++ -O2 -o main main.c", "native", "{}/main"),
    "clang++": ("clang++ -O2 -o main -x c++ main.c", "native", "{}/main"),
    "rust": ("rustc -O main.rs", "native", "{}/main"),
    "go": ("go build -o main main.go", "go", "{}/main"),
    "java": ("javac Main.java", "java", "java -cp {} Main"),
    "python": (None, "python", "python3 {}/main.py"),
    "node": (None, "node", "node {}/main.js"),
}
EXPECTED_VERDICTS = {
    "recurse": "ok",
    "grow": "memory-limit",
    "huge": "memory-limit",
    "spin": "cpu-time-limit",
    "flood": "output-limit",
    "crash": "runtime-error",
}


@pytest.fixture(scope="module")
def submission_builder(stockade, tmp_path_factory):
    """A function that compiles the submission in a language once and returns its directory."""

    @functools.cache
    def build_submission(language):
        directory = shutil.copytree(
            SUBMISSIONS_DIRECTORY, tmp_path_factory.mktemp("build") / "work"
        )
        if compile_command := LANGUAGES[language][0]:
            options = ["--profile", "compile", "--rw", directory, "--workdir", directory]
            run = stockade.run_program(
                *compile_command.split(), options=[*options, "--wall-time", "none"]
            )
            assert run.verdict == "ok", run
        return directory

    return build_submission


@pytest.mark.parametrize("mode", EXPECTED_VERDICTS)
@pytest.mark.parametrize("language", LANGUAGES)
def test_reports_expected_verdict(stockade, submission_builder, language, mode):
    _, profile, command = LANGUAGES[language]
    directory = submission_builder(language)
    options = ["--profile", profile, "--ro", directory]
    options += ["--cpu-time", "300ms" if mode == "spin" else "30s"]
    options += ["--stdout", os.devnull, "--output", "4M"] if mode == "flood" else []
    run = stockade.run_program(
        *(word.format(directory) for word in command.split()), mode, options=options
    )
    assert run.verdict == EXPECTED_VERDICTS[mode], run
    if run.verdict == "ok":
        assert (run.stdout, run.stderr) == (b"100000\n", b"")


@pytest.mark.parametrize(
    ("profile", "argv"),
    [
        ("python", ["python3", "-c", "print(open('/dev/stdin').read(), end='')"]),
        ("node", ["node", "-e", "process.stdout.write(fs.readFileSync('/dev/stdin'))"]),
    ],
)
def test_dev_stdin_opens_pipe_and_mode_0600_file(stockade, tmp_path, profile, argv):
    input_path = tmp_path / "input"
    input_path.write_bytes(b"file")
    input_path.chmod(0o600)
    options = ["--profile", profile]
    assert stockade.run_program(*argv, options=options, input=b"pipe").stdout == b"pipe"
    assert stockade.run_program(*argv, options=[*options, "--stdin", input_path]).stdout == b"file"


def test_virtual_environment_exposes_packages_but_not_project_files(stockade, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    (next(tmp_path.glob("lib/python*/site-packages")) / "installed.py").write_text("answer = 42")
    (tmp_path / "private").touch()
    code = f"import installed, os; print(installed.answer, os.path.exists('{tmp_path}/private'))"
    run = stockade.run_program(
        tmp_path / "bin" / "python", "-c", code, options=["--profile", "python"]
    )
    assert run.stdout == b"42 False\n", run


def test_node_flushes_output_before_immediate_exit(stockade):
    code = "process.stdout.write('x'.repeat(1 << 23)); process.exit(0)"
    run = stockade.run_program("node", "-e", code, options=["--profile", "node"])
    assert (run.verdict, len(run.stdout)) == ("ok", 1 << 23)
