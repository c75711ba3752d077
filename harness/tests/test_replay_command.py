"""Tests `stockade-audit replay` against the real runner."""

import json
import shutil

import pytest

from stockade_audit import cli
from stockade_audit.commands.replay import comparison
from stockade_audit.core.results import TargetInfo

DOUBLING_SOURCE = (
    '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }\n'
)
PROFILE_TEMPLATE = "version: 1\nextends: native\nsyscalls:\n  - {rule}\n    reason: A test.\n"


@pytest.fixture
def replay_runner(tmp_path, capsys):
    """A function that replays `files` with `rule` in the new profile. Returns status and output."""

    def run_replay(files, *options, rule="kill: umask"):
        for name, text in files.items():
            path = tmp_path / "accepted" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        (tmp_path / "new.yaml").write_text(PROFILE_TEMPLATE.format(rule=rule))
        arguments = [
            tmp_path / "accepted",
            "--new-profile",
            tmp_path / "new.yaml",
            "--out",
            tmp_path,
        ]
        status = cli.main(["replay", *map(str, arguments), "--repeat", "1", *options])
        return status, "".join(capsys.readouterr())

    return run_replay


def test_runs_each_program_on_each_input(replay_runner, tmp_path):
    (tmp_path / "accepted" / "b").mkdir(parents=True)
    shutil.copy("/bin/true", tmp_path / "accepted" / "b" / "true")
    files = {
        "a/1.in": "1",
        "a/2.IN": "21",
        "a/ok/x.c": DOUBLING_SOURCE,
        "a/y.py": "print(2 * int(input()))",
    }
    assert replay_runner(files)[0] == 0
    runs = {run["name"]: run for run in json.loads((tmp_path / "replay.json").read_text())["runs"]}
    names = {f"a/{program} < {file}" for program in ("ok/x.c", "y.py") for file in ("1.in", "2.IN")}
    assert set(runs) == {*names, "b/true"}
    assert runs["a/ok/x.c < 1.in"]["new"]["outputs"] != runs["a/ok/x.c < 2.IN"]["new"]["outputs"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("kill: getuid", "ok -> forbidden-syscall (getuid)"),
        ("refuse: getuid\n    errno: EPERM", "the output differs"),
    ],
)
def test_changed_verdict_or_output_exits_1(replay_runner, rule, message):
    source = (
        '#include <stdio.h>\n#include <unistd.h>\nint main() { printf("%d", (int)getuid() < 0); }'
    )
    status, output = replay_runner({"uid.c": source}, rule=rule)
    assert (status, message in output) == (1, True)


def test_compiler_is_sandboxed_and_unusable_submissions_exit_3(replay_runner, tmp_path):
    (tmp_path / "private.h").write_text(DOUBLING_SOURCE)
    status, output = replay_runner(
        {"include.c": f'#include "{tmp_path}/private.h"\n', "failing.py": "exit(1)"}
    )
    assert status == 3
    assert "it does not compile" in output
    assert "runtime-error" in output


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, [], "cannot read"),
        ({"1.in": ""}, [], "contains no executable"),
        ({"a.c": DOUBLING_SOURCE}, ["--cpu-time", "5"], "not a duration"),
    ],
)
def test_invalid_arguments_exit_2(replay_runner, files, options, message):
    status, output = replay_runner(files, *options)
    assert (status, message in output) == (2, True)


@pytest.mark.parametrize(("max_slowdown", "status"), [(None, 0), (2, 0), (1.4, 1)])
def test_cpu_time_drift_is_listed_and_fails_only_above_max_slowdown(max_slowdown, status):
    old, new = (
        comparison.RunSummary(
            verdicts=("ok",), outputs=("",), cpu_time_us=cpu_time_us, wall_time_us=1, memory_bytes=1
        )
        for cpu_time_us in (100_000, 150_000)
    )
    target = TargetInfo(name="stockade")
    replay = comparison.ReplayReport(
        old=target, new=target, runs=[comparison.RunComparison("a", old, new)], unusable={}
    )
    actual_status, lines = comparison.summarize_replay(replay, max_slowdown)
    assert (actual_status, lines[0]) == (status, "drift  a  CPU time 100 ms -> 150 ms")
