"""Tests examples/judge.py with the command line from docs/languages.md."""

import os
import subprocess
from pathlib import Path

import pytest

EXAMPLES_DIRECTORY = Path(__file__).resolve().parents[3] / "examples"
TESTS_DIRECTORY = EXAMPLES_DIRECTORY / "sum" / "tests"
SEARCH_PATHS = {"default": os.environ["PATH"], "distribution": "/usr/bin:/bin"}


@pytest.fixture
def judge(stockade):
    """A function that runs judge.py and returns the CompletedProcess."""

    def run_judge(
        submission, *options, tests_directory=TESTS_DIRECTORY, search_path=os.environ["PATH"]
    ):
        command = [
            EXAMPLES_DIRECTORY / "judge.py",
            "--stockade",
            stockade.path,
            *options,
            submission,
            tests_directory,
        ]
        environment = os.environ | {"PATH": search_path}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run_judge


def parse_verdicts(process):
    return [line.split()[1] for line in process.stdout.splitlines()[:-1]]


@pytest.mark.parametrize("search_path_name", SEARCH_PATHS)
@pytest.mark.parametrize("suffix", ["c", "cpp", "rs", "go", "java", "py", "js"])
def test_accepts_correct_solution_in_each_language(judge, suffix, search_path_name):
    process = judge(
        EXAMPLES_DIRECTORY / f"sum/solution.{suffix}", search_path=SEARCH_PATHS[search_path_name]
    )
    assert (process.returncode, parse_verdicts(process)) == (0, ["accepted"] * 3), process


def test_reports_one_verdict_per_test_case(judge, tmp_path):
    submission = tmp_path / "guess.py"
    submission.write_text("print(18 // int(input()))")
    process = judge(submission)
    assert (process.returncode, parse_verdicts(process)) == (
        1,
        ["accepted", "runtime-error", "wrong-answer"],
    )


def test_expected_output_is_hidden_from_compiler_and_program(judge, tmp_path):
    (tmp_path / "1.in").write_text("")
    (tmp_path / "1.out").write_text("314159\n")
    (tmp_path / "read_answer.c").write_text(f'#include "{tmp_path}/1.out"\n')
    (tmp_path / "read_answer.py").write_text(f"print(open('{tmp_path}/1.out').read())")
    c_process = judge(tmp_path / "read_answer.c", tests_directory=tmp_path)
    assert c_process.stdout.startswith("compile-error")
    assert "No such file" in c_process.stdout
    assert parse_verdicts(judge(tmp_path / "read_answer.py", tests_directory=tmp_path)) == [
        "runtime-error"
    ]


def test_usage_error_exits_with_status_2_and_no_verdict(judge, tmp_path):
    submission = tmp_path / "empty.py"
    submission.touch()
    no_tests, bad_limit = (
        judge(submission, tests_directory=tmp_path),
        judge(submission, "--cpu-time", "2"),
    )
    assert (no_tests.returncode, no_tests.stdout) == (bad_limit.returncode, bad_limit.stdout)
    assert (no_tests.returncode, no_tests.stdout) == (2, "")
    assert "no .in file" in no_tests.stderr
    assert "needs a unit" in bad_limit.stderr
