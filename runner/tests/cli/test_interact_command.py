"""Tests of `stockade interact`."""

import json
import signal
import subprocess

import pytest

# The subject exits with 101 if it reads an unexpected line or end-of-file.
INTERACTOR_STEPS = "print 1 expect 2 print 3 expect 4"


def build_arguments(
    subject, submission_steps, interactor_steps, options="--wall-time 60s", interactor_options=""
):
    submission = [*options.split(), "--", subject, *submission_steps.split()]
    interactor = [*interactor_options.split(), "--", subject, *interactor_steps.split()]
    return ["interact", "--result", "-", *submission, "--interactor", *interactor]


@pytest.fixture
def interact(stockade, subject):
    """A function that takes the steps and options of `build_arguments`, and returns the result."""

    def run_interaction(*steps_and_options):
        process = stockade(*build_arguments(subject, *steps_and_options))
        result = json.loads(process.stdout)
        assert process.returncode == {"ok": 0, "sandbox-error": 2}.get(result["verdict"], 1)
        return result

    return run_interaction


def test_exchange_of_1000_lines_ends_ok(interact):
    result = interact("expect q print a " * 500, "print q expect a " * 500)
    assert [result[key]["verdict"] for key in ("submission", "interactor")] == ["ok", "ok"]
    assert result["verdict"] == "ok"


@pytest.mark.parametrize(
    ("steps", "limits", "verdict"),
    [
        ("expect 1 raise 11", "", "runtime-error"),
        ("expect 1 touch 64", "--memory 16M", "memory-limit"),
        ("expect 1 spin 9000", "--cpu-time 50ms", "cpu-time-limit"),
        ("expect 1 child", "", "forbidden-syscall"),
        ("expect 1 expect never", "--wall-time 300ms", "wall-time-limit"),
    ],
)
def test_submission_that_fails_first_decides_the_verdict(interact, steps, limits, verdict):
    for _ in range(5):
        result = interact(steps, INTERACTOR_STEPS, limits)
        assert (result["ended_first"], result["decided_by"]) == ("submission", "submission")
        assert (result["verdict"], result["interactor"]["exit_code"]) == (verdict, 101)


@pytest.mark.parametrize("remaining_steps", ["expect 3", "cat - write 1 9000000", "cat - raise 11"])
def test_interactor_that_fails_first_decides_the_verdict(interact, remaining_steps):
    for _ in range(10):
        result = interact("expect 1 print wrong " + remaining_steps, INTERACTOR_STEPS)
        assert (result["ended_first"], result["decided_by"]) == ("interactor", "interactor")
        assert result["interactor"]["exit_code"] == 101
        assert result["submission"]["verdict"] == "runtime-error"


def test_broken_pipe_after_interactor_success_is_ok_but_a_crash_is_not(interact):
    result = interact("print 1 cat - write 1 9000000", "expect 1")
    assert (result["verdict"], result["submission"]["broken_pipe"]) == ("ok", True)
    assert interact("print 1 cat - raise 11", "expect 1")["verdict"] == "runtime-error"


def test_interactor_decides_if_the_submission_exits_early(interact):
    result = interact("expect 1", INTERACTOR_STEPS)
    assert (result["verdict"], result["decided_by"]) == ("runtime-error", "interactor")


def test_write_deadlock_ends_at_the_submission_wall_time_limit(interact):
    result = interact("write 1 9000000", "write 1 9000000", "--wall-time 300ms")
    assert (result["verdict"], result["decided_by"]) == ("wall-time-limit", "submission")


def test_each_participant_has_separate_options(interact, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("42\n")
    result = interact(
        f"expect 42 cat {secret}",
        f"touch 32 cat {secret} expect ENOENT",
        "--memory 16M",
        f"--ro {secret}",
    )
    assert (result["interactor"]["verdict"], result["submission"]["exit_code"]) == ("ok", 100)


@pytest.mark.parametrize("participant", ["submission", "interactor"])
def test_start_failure_does_not_deadlock_the_peer(stockade, subject, participant):
    programs = {"submission": subject, "interactor": subject, participant: "/missing"}
    submission = ["--wall-time=none", "--", programs["submission"], "cat", "-"]
    interactor = ["--", programs["interactor"], "cat", "-"]
    process = stockade("interact", "--result=-", *submission, "--interactor", *interactor)
    result = json.loads(process.stdout)
    assert (process.returncode, result["verdict"], result["decided_by"]) == (
        2,
        "sandbox-error",
        participant,
    )


@pytest.mark.parametrize(
    "command_line",
    [
        "/bin/true",
        "/bin/true --interactor",
        "--stdout x /bin/true --interactor /bin/true",
        "/bin/true --interactor --result x /bin/true",
    ],
)
def test_invalid_command_line_prints_one_error(stockade, command_line):
    process = stockade("interact", *command_line.split())
    assert (process.returncode, process.stderr.count(b"\n")) == (2, 1)


def test_sigint_cancels_both_participants(stockade, subject):
    arguments = build_arguments(subject, "print 1 sleep 50000", "expect 1 eprint ready sleep 50000")
    with subprocess.Popen(
        stockade.build_command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as runner:
        runner.stderr.readline()
        runner.send_signal(signal.SIGINT)
        result = json.load(runner.stdout)
    assert [result[key]["verdict"] for key in ("submission", "interactor")] == ["cancelled"] * 2
