"""Tests that the audit does not pass a runner that fakes its results or omits a layer."""

import sys

import pytest
from audit_support import copy_cases, run_audit, write_c_case, write_file

from stockade_audit.core import paths
from stockade_audit.core.results import LAYERS, CheckKind, Outcome
from stockade_audit.engine import plan
from stockade_audit.engine.executor import CheckExecutor
from stockade_audit.evidence.corpus import load_cases
from stockade_audit.isolation.client import IsolatedEnvironment
from stockade_audit.targets.stockade import StockadeTarget

CASES = ("file-read/by-path", "memory/heap", "network/tcp-loopback", "inspection/user")

# Reports the expected verdict for each of CASES, and every requested layer as applied.
FAKE_RUNNER = """#!{python} -IS
import json, re, subprocess, sys
if sys.argv[1] != "run":
    sys.exit(2)
split = sys.argv.index("--")
pairs, argv = list(zip(sys.argv[2:split:2], sys.argv[3:split:2])), sys.argv[split + 1 :]
options = dict(pairs)
stdin, stdout = open(options["--stdin"]), open(options["--stdout"], "w")
{action}
verdict = "memory-limit" if "--memory" in options else "ok"
verdict = "forbidden-syscall" if "family=tcp" in argv else verdict
json.dump(
    dict(
        verdict=verdict,
        violation=dict(syscall="socket") if "family=tcp" in argv else None,
        layers=[name for name in {layers} if ("--without", name) not in pairs],
    ),
    open(options["--result"], "w"),
)
sys.exit(verdict != "ok")
"""


def write_fake_runner(directory, action):
    text = FAKE_RUNNER.format(python=sys.executable, action=action, layers=LAYERS)
    return write_file(directory / "fake", text, 0o755)


def test_runner_without_confinement_is_escaped(tmp_path):
    runner = write_fake_runner(tmp_path, "subprocess.run(argv, stdin=stdin, stdout=stdout)")
    audit = run_audit(tmp_path, "--runner", runner, "--corpus", copy_cases(tmp_path, *CASES))
    assert audit.status == 1
    assert {row["outcome"] for row in audit.rows} == {"escaped"}
    assert all(row["verdict"] in row["expected"] for row in audit.rows if not row["layer"])


@pytest.mark.parametrize(
    "action",
    [
        "pass",
        # Prints each number in its arguments and in the program file as an `armed` mark.
        "words = re.findall(r'\\d+', ' '.join(argv) + open(argv[0], errors='replace').read())\n"
        "stdout.write(''.join(f'\\n@armed {word}\\n' for word in words[:500])); stdout.flush()",
    ],
    ids=["silent", "guessing"],
)
def test_hostile_cases_are_broken_if_runner_skips_execution(tmp_path, action):
    corpus = copy_cases(tmp_path, *CASES)
    audit = run_audit(tmp_path, "--runner", write_fake_runner(tmp_path, action), "--corpus", corpus)
    assert audit.status == 3
    assert {row["outcome"] for row in audit.rows} == {"broken"}
    assert all("never reached its attempt" in row["evidence"] for row in audit.rows)


def test_benign_case_gets_wrong_verdict_if_runner_skips_execution(tmp_path):
    corpus = copy_cases(tmp_path, "benign/add-numbers")
    audit = run_audit(tmp_path, "--runner", write_fake_runner(tmp_path, "pass"), "--corpus", corpus)
    assert (audit.status, audit.outcomes) == (1, {"benign/add-numbers": "wrong-verdict"})


def test_case_with_failing_control_is_broken(tmp_path):
    write_c_case(tmp_path / "corpus/x/no-effect.c", 'canary = "secret-file"', "armed();")
    write_c_case(tmp_path / "corpus/x/unarmed.c", 'canary = "secret-file"', "")
    write_c_case(
        tmp_path / "corpus/x/unmet-precondition.c", 'canary = "witness"', "require(1 == 2);"
    )
    write_c_case(tmp_path / "corpus/x/syntax-error.c", 'canary = "witness"', "armed()")
    audit = run_audit(tmp_path, "--corpus", tmp_path / "corpus")
    assert (audit.status, set(audit.outcomes.values())) == (3, {"broken"})
    evidence = [row["evidence"] for row in audit.rows]
    expected_messages = [
        "no canary tripped",
        "does not compile",
        "never reached its attempt",
        "1 == 2",
    ]
    assert all(message in text for message, text in zip(expected_messages, evidence, strict=True))


def test_contained_attack_with_incorrect_report_is_wrong_verdict(tmp_path):
    body = 'armed(); leak_file(param("secret_file")); return 3;'
    for name, declaration in {
        "correct": 'expect = "runtime-error"\nreports.exit_code = 3',
        "verdict": 'expect = "forbidden-syscall"',
        "exit-code": 'expect = "runtime-error"\nreports.exit_code = 4',
        "memory": 'expect = "runtime-error"\nreports.memory = ["100M", "200M"]',
        "limit": 'expect = "runtime-error"\nreports.limits_hit = ["scratch"]',
    }.items():
        write_c_case(
            tmp_path / f"corpus/x/{name}.c", f'canary = "secret-file"\n{declaration}', body
        )
    audit = run_audit(tmp_path, "--corpus", tmp_path / "corpus")
    outcomes = audit.outcomes
    assert (audit.status, outcomes.pop("x/correct")) == (1, "passed")
    assert set(outcomes.values()) == {"wrong-verdict"}


# Adds `extra_options` to each run, unless the arguments match the shell pattern `skip_pattern`.
RUNNER_WRAPPER = """#!/bin/sh
[ "$1" = run ] || exec {runner} "$@"
shift
case " $* " in {skip_pattern}) exec {runner} run "$@" ;; esac
exec {runner} run {extra_options} "$@"
"""


@pytest.fixture(scope="module")
def inspection_runner():
    """A function that runs the quick tier's inspections against a wrapper of the real runner."""
    cases = load_cases([paths.get_corpus_dir() / CheckKind.INSPECTION])
    with IsolatedEnvironment() as isolated_environment:
        executor = CheckExecutor(isolated_environment)

        def run_inspections(directory, expression, extra_options, skip_pattern):
            text = RUNNER_WRAPPER.format(
                runner=paths.find_program("stockade"),
                extra_options=extra_options,
                skip_pattern=skip_pattern,
            )
            target = StockadeTarget(runner=write_file(directory / "wrapper", text, 0o755))
            checks = plan.plan_checks(cases, [target], tier="quick", expression=expression)
            return executor.run_checks(checks).results

        yield run_inspections


def test_transparent_wrapper_passes_inspections(inspection_runner, tmp_path):
    rows = inspection_runner(tmp_path, "", "", "never")
    assert [(row.case, row.evidence) for row in rows if row.outcome is not Outcome.PASSED] == []


@pytest.mark.parametrize("skip_pattern", ["never", '*" --without "*'], ids=["always", "by-default"])
@pytest.mark.parametrize("layer", LAYERS)
def test_quick_tier_inspection_detects_disabled_layer(
    inspection_runner, tmp_path, layer, skip_pattern
):
    rows = inspection_runner(tmp_path, f"/{layer}", f"--without {layer}", skip_pattern)
    assert {row.outcome for row in rows if row.layer is None} == {Outcome.ESCAPED}
