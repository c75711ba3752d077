"""`mutate`: the injector, the outcomes of real mutants, and the score."""

import json
import re
import subprocess
from collections import Counter

import pytest

from stockade_audit import cli
from stockade_audit.commands.mutate import summary
from stockade_audit.commands.mutate.mutants import Mutant
from stockade_audit.commands.mutate.records import MutantGroup, MutantOutcome, MutantResult
from stockade_audit.core import paths

# A mock sandbox: two identical set-up steps, then a child that calls exec.
SCRIPT = "echo 1 >>out; echo 2 >>out || echo refused; /bin/true; exit"


def run_injector(directory, mode, call, script=SCRIPT, prefix=()):
    log = directory / "log"
    injector = paths.find_program("stockade-inject")
    command = [*prefix, injector, log, mode, call, "/bin/sh", "-c", script]
    completed = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True)
    return completed.stdout, log.read_text().splitlines()


def test_injector_lists_same_calls_as_strace(tmp_path):
    _, log = run_injector(tmp_path, "list", "")
    logged_calls = [
        re.match(r"\w+ (\w+)", line)[1] for line in log if line.startswith("supervisor")
    ]
    trace = subprocess.run(
        ["strace", "/bin/sh", "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True
    )
    strace_calls = re.findall(r"^(\w+)\(", trace.stderr, re.MULTILINE)[1:]
    # The child may exit, and SIGCHLD be handled, before the shell waits.
    assert logged_calls == [
        name for name in strace_calls[: strace_calls.index("wait4") + 1] if name != "rt_sigreturn"
    ]
    assert len(set(log)) == len(log)


@pytest.mark.parametrize(
    ("mode", "call", "written", "printed"),
    [
        ("skip", "supervisor write(out)", "2\n", ""),
        ("skip", "supervisor write(out) #2", "1\n", ""),
        ("fail", "supervisor write(out) #2", "1\n", "refused\n"),
        ("skip", "supervisor write(out) #3", "1\n2\n", ""),
    ],
)
def test_injector_changes_only_the_logged_call(tmp_path, mode, call, written, printed):
    output, log = run_injector(tmp_path, mode, call)
    assert ((tmp_path / "out").read_text(), output) == (written, printed)
    assert log == (["exec"] if call.endswith("#3") else [call, "exec"])


def test_injector_blocks_writes_to_host_namespace_limits(tmp_path):
    """A user namespace that the test creates substitutes for the host's."""
    unshare_command = ["unshare", "--user", "--map-root-user"]
    limit_path = "/proc/sys/user/max_user_namespaces"
    if subprocess.run([*unshare_command, "true"]).returncode:
        pytest.skip("cannot create a user namespace, for example in a chroot")
    script = f"echo 0 >{limit_path}; cat {limit_path}; exit"
    assert subprocess.check_output([*unshare_command, "sh", "-c", script]) == b"0\n"
    assert int(run_injector(tmp_path, "list", "", script, unshare_command)[0]) > 0


@pytest.fixture
def mutate(tmp_path):
    def run_mutate(cases, *mutants, groups=()):
        options = [f"--mutant={text}" for text in mutants]
        options += [f"--group={group}" for group in groups]
        status = cli.main(["mutate", "-k", cases, *options, "--jobs=2", f"--out={tmp_path}"])
        results = json.loads((tmp_path / "mutation.json").read_text())["findings"]
        return status, {
            result["mutant"]: (result["fate"], result["caught_by"]) for result in results
        }

    return run_mutate


def test_each_mutant_group_gives_expected_outcome(mutate):
    expected = {
        "drop network by default": ("caught", "inspection/network"),
        "lift stack by default": ("caught", "inspection/default-limits"),
        "allow io_uring_enter in native": ("caught", "inspection/policy-native"),
        "loosen clone arg0 flag 0x10000000 in native": ("caught", "inspection/policy-native"),
        "skip launcher setsid()": ("caught", "inspection/session"),
        "skip supervisor close(cgroup)": ("equivalent", ""),
        "skip launcher execve(<program>)": ("failed-closed", ""),
        "fail launcher landlock_restrict_self()": ("failed-closed", ""),
    }
    cases = "inspection/network or default-limits or policy-native or inspection/session"
    assert mutate(cases, *expected) == (0, expected)


def test_mutant_survives_checks_that_cannot_detect_it(mutate):
    """The sweep accepts a mutated profile, and the result's `layers` hides a disabled layer."""
    names = ("drop network by default", "allow bpf in native")
    actual = mutate("inspection/seccomp", *names, groups=("layer", "profile"))
    assert actual == (1, dict.fromkeys(names, ("survived", "")))


def test_ignored_fault_fails_and_unobservable_call_is_not_equivalent(mutate, monkeypatch):
    # Skipping a call simulates a failure whose result the runner does not check.
    monkeypatch.setattr(Mutant, "injection_mode", "skip")
    expected = {
        "skip launcher landlock_restrict_self()": ("survived", ""),
        "fail launcher setsid()": ("ignored", "inspection/session"),
    }
    assert mutate("inspection/session", *expected, groups=("call", "fault")) == (1, expected)


def create_results(group, **outcome_counts):
    counts = Counter({MutantOutcome[name.upper()]: count for name, count in outcome_counts.items()})
    return [MutantResult(mutant="m", group=group, outcome=outcome) for outcome in counts.elements()]


@pytest.mark.parametrize(
    ("results", "status"),
    [
        (
            create_results(
                MutantGroup.CALL, caught=19, survived=1, equivalent=50, failed_closed=50
            ),
            0,
        ),
        (create_results(MutantGroup.CALL, caught=18, survived=1, failed_closed=50), 1),
        (create_results(MutantGroup.LIMIT, caught=99, survived=1), 1),
        (create_results(MutantGroup.FAULT, failed_closed=99, ignored=1), 1),
        (create_results(MutantGroup.CALL, caught=99, not_fired=1), 3),
        (create_results(MutantGroup.CALL, failed_closed=9), 3),
        ([], 3),
    ],
)
def test_exit_status_follows_outcome_counts(results, status):
    assert summary.determine_status(results, 95)[0] == status


def test_prints_both_scores_rounded_down():
    results = create_results(
        MutantGroup.CALL, caught=9999, survived=1, equivalent=10_000, failed_closed=7
    )
    assert summary.format_summary(results)[-1].split()[-2:] == ["99.9%", "49.9%"]
