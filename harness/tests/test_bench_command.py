"""`stockade-audit bench` end to end. No test asserts the speed of the real runner."""

import json

import pytest

from stockade_audit import cli
from stockade_audit.commands.bench import scenarios
from stockade_audit.core import paths
from stockade_audit.core.results import LAYERS

PLAUSIBLE_RESULT = {"verdict": "ok", "layers": LAYERS, "cpu_time_us": 500, "memory_bytes": 1 << 20}


@pytest.fixture
def bench(tmp_path):
    def run_bench(*arguments):
        status = cli.main(["bench", *map(str, arguments), "--out", str(tmp_path / "out")])
        return status, json.loads((tmp_path / "out/bench.json").read_text())

    return run_bench


@pytest.fixture
def wrapped_runner(tmp_path):
    """A factory for a runner that executes a shell script before each `stockade run`."""

    def create_runner(script):
        path = tmp_path / "runner"
        real_runner = paths.find_program("stockade")
        path.write_text(
            f'#!/bin/sh\nif [ "$1" = run ]; then {script}\nfi\nexec {real_runner} "$@"\n'
        )
        path.chmod(0o755)
        return path

    return create_runner


def get_samples(report):
    return report["sections"][0]["distributions"][0]["samples"]


def test_default_scenario_measures_every_interface_and_stores_samples(bench, tmp_path):
    status, report = bench("--scale", "0.05")
    assert status == 0
    interfaces = {"stockade run", "stockade batch", "stockade library"}
    assert get_samples(report).keys() == {"bare exec", "bubblewrap", *interfaces}
    assert all(list(map(len, rounds)) == [25, 25] for rounds in get_samples(report).values())
    assert report["host"]["kernel"]
    for target in report["sections"][0]["targets"]:
        assert (target["status"] == "not measured") == ("QingdaoU" in target["measure"])
    assert "| stockade batch | 50 |" in (tmp_path / "out/bench.md").read_text()
    assert (tmp_path / "out/bench.html").read_text().count('class="curve') == 5


def test_every_scenario_completes_without_failures(bench, tmp_path):
    status, report = bench("ALL", "--scale", "0.001")
    assert [failure for section in report["sections"] for failure in section["failures"]] == []
    assert [section["name"] for section in report["sections"] if section["tables"]] == list(
        scenarios.ALL_SCENARIOS
    )
    assert status == 0
    assert str(paths.get_bin_dir()) not in (tmp_path / "out/bench.md").read_text()


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (json.dumps(PLAUSIBLE_RESULT), "the output was b''"),
        (json.dumps(PLAUSIBLE_RESULT | {"layers": LAYERS[1:]}), "8 layers were active, expected 9"),
        (json.dumps(PLAUSIBLE_RESULT | {"verdict": "<b>\x1b"}), "the verdict was <b>"),
        ("[]", "cannot parse the report"),
    ],
)
def test_discards_samples_of_runner_with_invalid_result(
    bench, wrapped_runner, tmp_path, result, message
):
    fake_runner = wrapped_runner(f"printf %s '{result}'; exit")
    status, report = bench("--runner", fake_runner, "--scale", "0.001")
    assert status == 1
    assert "stockade run" not in get_samples(report)
    (failure,) = report["sections"][0]["failures"]
    assert message in failure
    page = (tmp_path / "out/bench.html").read_text()
    assert "<b>" not in page and "\x1b" not in page


def test_against_fails_only_above_max_slowdown(bench, wrapped_runner):
    slow_runner, real_runner = wrapped_runner("sleep 0.03"), paths.find_program("stockade")
    status, report = bench("--runner", slow_runner, "--against", real_runner, "--scale", "0.001")
    assert (status, report["sections"][0]["targets"][0]["status"]) == (1, "missed")
    status, _ = bench("--against", real_runner, "--max-slowdown", "1000", "--scale", "0.06")
    assert status == 0


def test_against_is_undecided_with_too_few_rounds(bench):
    real_runner = paths.find_program("stockade")
    assert bench("--against", real_runner, "--max-slowdown", "1000", "--scale", "0.001")[0] == 3


def test_check_is_undecided_without_a_measured_target(bench):
    assert bench("layers", "--check", "--scale", "0.001")[0] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["speed"], "unknown scenario 'speed'"),
        (["compare"], "needs --against"),
        (["--against", "/no/runner"], "/no/runner is not an executable file"),
        (["--target", "docker"], "cannot benchmark the target 'docker'"),
        (["--target", "qingdaou=/no/judger"], "qingdaou is not installed: /no/judger"),
        (["--target", "go-judge=/bin/true"], "is not go-judge"),
        (["--out", "/dev/null/out"], "cannot use /dev/null/out"),
    ],
)
def test_rejects_invalid_arguments_with_one_line_message(capsys, arguments, message):
    assert cli.main(["bench", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
