#!/usr/bin/env python3
"""Compiles a submission in a sandbox, and judges it on a directory of NAME.in and NAME.out files.

Exits with 0 if every test is accepted, 1 if not, and 2 if the submission could not be judged.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

CHECKOUT_RUNNER = Path(__file__).resolve().parents[1] / "build/bin/stockade"


class Language(NamedTuple):
    compile_command: str  # runs in the directory of Main.<suffix>; empty for an interpreter
    profile: str
    run_command: str  # {} is replaced by that directory


LANGUAGES = {
    ".c": Language("gcc -O2 -o main Main.c -lm", "native", "{}/main"),
    ".cpp": Language("g++ -O2 -o main Main.cpp", "native", "{}/main"),
    ".rs": Language("rustc -O --edition 2021 -o main Main.rs", "native", "{}/main"),
    ".go": Language("go build -o main Main.go", "go", "{}/main"),
    ".java": Language("javac Main.java", "java", "java -cp {} Main"),
    ".py": Language("", "python", "python3 {}/Main.py"),
    ".js": Language("", "node", "node {}/Main.js"),
}


class JudgeError(Exception):
    """An error of the judge itself. The submission gets no verdict."""


def run_in_sandbox(stockade: str, options: list[str | Path], argv: list[str]) -> dict[str, Any]:
    """Run `argv` in a sandbox and return the result, which the program cannot forge."""
    command = [stockade, "run", "--result", "-", *options, "--", *argv]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    result: dict[str, Any] = json.loads(process.stdout or "{}")
    if process.returncode not in (0, 1):
        raise JudgeError(result.get("error") or process.stderr.decode(errors="replace").strip())
    return result


def judge_submission(args: argparse.Namespace, temporary_directory: Path) -> bool:
    """Print a verdict for each test, and return whether all were accepted."""
    suffix = args.submission.suffix.lower()
    if suffix not in LANGUAGES:
        raise JudgeError(f"{args.submission} does not end in one of {', '.join(LANGUAGES)}")
    tests = sorted(args.tests.glob("*.in"), key=lambda test: (len(test.name), test.name))
    if not tests:
        raise JudgeError(f"{args.tests} contains no .in file")

    language = LANGUAGES[suffix]
    # The sandbox exposes only build_directory: no test, expected output or stream file.
    build_directory = temporary_directory / "build"
    stdout_path, stderr_path = temporary_directory / "stdout", temporary_directory / "stderr"
    build_directory.mkdir()
    shutil.copyfile(args.submission, build_directory / f"Main{suffix}")
    stream_options: list[str | Path] = ["--stdout", stdout_path, "--stderr", stderr_path]

    if language.compile_command:
        compile_options = [
            "--profile",
            "compile",
            "--rw",
            build_directory,
            "--workdir",
            build_directory,
            *stream_options,
        ]
        verdict = run_in_sandbox(args.stockade, compile_options, language.compile_command.split())[
            "verdict"
        ]
        if verdict != "ok":
            print(f"compile-error ({verdict})")
            for line in stderr_path.read_text(errors="replace").splitlines()[:20]:
                print("".join(char if char.isprintable() else "?" for char in line[:200]))
            return False

    accepted_count = 0
    options = ["--profile", language.profile, "--ro", build_directory, *stream_options]
    options += ["--cpu-time", args.cpu_time, "--memory", args.memory]
    argv = [argument.format(build_directory) for argument in language.run_command.split()]
    for test in tests:
        expected_tokens = test.with_suffix(".out").read_bytes().split()
        result = run_in_sandbox(args.stockade, [*options, "--stdin", test], argv)
        verdict = result["verdict"]
        if verdict == "ok":
            verdict = (
                "accepted"
                if stdout_path.read_bytes().split() == expected_tokens
                else "wrong-answer"
            )
        accepted_count += verdict == "accepted"
        milliseconds, mebibytes = result["cpu_time_us"] / 1000, result["memory_bytes"] / 2**20
        print(f"{test.stem:8} {verdict:18} {milliseconds:6.0f} ms {mebibytes:7.1f} MiB")
    print(f"{accepted_count} of {len(tests)} accepted")
    return accepted_count == len(tests)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("submission", type=Path)
    parser.add_argument("tests", type=Path)
    parser.add_argument("--cpu-time", default="2s")
    parser.add_argument("--memory", default="256M")
    parser.add_argument(
        "--stockade",
        default=str(CHECKOUT_RUNNER) if CHECKOUT_RUNNER.exists() else "stockade",
        help="the runner; by default this checkout's, or else the one on PATH",
    )
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as temporary_directory:
            return 0 if judge_submission(args, Path(temporary_directory)) else 1
    except (JudgeError, OSError) as error:
        print(f"judge.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
