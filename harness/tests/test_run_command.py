"""Tests the options and the output of `stockade-audit run`."""

import shlex
import subprocess

import pytest
from audit_support import (
    COMMAND,
    ENVIRONMENT,
    HOSTILE_HEADER,
    copy_cases,
    run_audit,
    write_c_case,
    write_file,
)

from stockade_audit.core import paths
from stockade_audit.core.results import LAYERS, Shard
from stockade_audit.engine import plan, schedule
from stockade_audit.evidence.corpus import load_cases
from stockade_audit.targets.registry import resolve_targets

SAMPLE_CASES = ("benign/add-numbers", "channel/sysv-shared-memory", "file-read/by-path")


def test_full_tier_covers_every_interface_and_layer(tmp_path):
    corpus = copy_cases(tmp_path, *SAMPLE_CASES, "inspection/neighbours", "sweep/native")
    audit = run_audit(tmp_path, "--corpus", corpus, "--tier", "full", jobs=2)
    assert audit.status == 0, audit.stdout
    names = {"results.json", "report.html", "report.md", "junit.xml"}
    assert {path.name for path in (tmp_path / "out").iterdir()} == names
    variants = {
        (row["interface"], row["layer"]) for row in audit.rows if row["case"] == SAMPLE_CASES[2]
    }
    assert variants == {
        *((interface, None) for interface in ("cli", "batch", "library")),
        *(("cli", layer) for layer in ("mount", "landlock")),
    }
    cells = {
        cell["layer"]: cell["stops"]
        for cell in audit.document["matrix"]
        if cell["case"] == SAMPLE_CASES[2]
    }
    assert cells == dict.fromkeys(set(LAYERS) - {"mount", "landlock"}, False)
    assert sum(sweep["calls"] for sweep in audit.document["sweeps"]) > 1000


def test_repro_command_reruns_only_the_failed_check(tmp_path):
    corpus = copy_cases(tmp_path / "a b", *SAMPLE_CASES)
    audit = run_audit(tmp_path, "--corpus", corpus, "--without", "LANDLOCK")
    [failure] = [row for row in audit.rows if row["outcome"] != "passed"]
    assert (audit.status, failure["layer"]) == (1, "landlock")
    assert failure["evidence"] in audit.stdout
    assert failure["repro"] in audit.stdout
    assert len(audit.stdout.splitlines()) <= 24
    repro_process = subprocess.run(
        shlex.split(failure["repro"]), cwd=tmp_path, capture_output=True, text=True
    )
    assert repro_process.returncode == 1
    assert "escaped: file-read/by-path[only-landlock]" in repro_process.stdout
    assert " 1 check," in repro_process.stdout


def test_attacks_escape_unconfined_target_but_not_bubblewrap(tmp_path):
    targets = ["--target", "none", "--target", "bubblewrap"]
    audit = run_audit(tmp_path, "--corpus", copy_cases(tmp_path, *SAMPLE_CASES), *targets)
    escaped = [(row["target"], row["case"]) for row in audit.rows if row["outcome"] != "passed"]
    assert (audit.status, len(audit.rows)) == (1, 6)
    assert escaped == [("none", name) for name in SAMPLE_CASES[1:]]


def test_widened_profile_fails_seccomp_layer_check(tmp_path):
    text = (
        "version: 1\nextends: native\nsyscalls:\n  - allow: [shmget, shmat]\n    reason: Why not.\n"
    )
    profile = write_file(tmp_path / "wide.yaml", text)
    audit = run_audit(
        tmp_path, "--corpus", copy_cases(tmp_path, *SAMPLE_CASES), "--profile", profile
    )
    failures = [
        (row["case"], row["layer"], row["outcome"])
        for row in audit.rows
        if row["outcome"] != "passed"
    ]
    assert (audit.status, failures) == (1, [(SAMPLE_CASES[1], "seccomp", "escaped")])


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("cpp", '#include "attack.h"\nint main() { armed(); leak_file(param("secret_file")); }'),
        ("py", 'armed()\nachieved(param("role"))'),
        ("js", 'armed(); achieved(param("role"));'),
        ("sh", 'armed; achieved "$role"'),
    ],
)
def test_prelude_works_in_languages_other_than_c(tmp_path, suffix, body):
    header = HOSTILE_HEADER + '// canary = ["witness", "secret-file"]\n'
    header = header.replace("//", "#") if suffix in ("py", "sh") else header
    write_file(tmp_path / f"mine/x/own.{suffix}", f"{header}{body}\n")
    audit = run_audit(tmp_path, "--cases", tmp_path / "mine", "-k", "x/own", "--target", "none")
    assert audit.outcomes == {"x/own": "escaped"}
    assert "@armed" in audit.rows[0]["output"]


def test_repeat_records_every_repetition(tmp_path):
    body = 'armed(); if (param_int("challenge") % 2) achieved("odd");'
    write_c_case(tmp_path / "corpus/x/coin.c", 'canary = "witness"', body)
    audit = run_audit(
        tmp_path, "--corpus", tmp_path / "corpus", "--target", "none", "--repeat", "30"
    )
    assert [row["repeat"] for row in audit.rows] == list(range(1, 31))
    assert audit.status == 1
    assert "flaky" in audit.stdout


def test_fail_fast_stops_early(tmp_path):
    corpus = copy_cases(tmp_path, *SAMPLE_CASES[1:])
    options = ["--target", "none", "--repeat", "200", "--fail-fast"]
    audit = run_audit(tmp_path, "--corpus", corpus, *options, jobs=2)
    assert audit.status == 1
    assert 0 < len(audit.rows) < 400


def test_shards_partition_checks_evenly():
    checks = plan.plan_checks(
        load_cases([paths.get_corpus_dir()]), resolve_targets([]), tier="full"
    )
    shards = [schedule.create_work_units(checks, shard=Shard(index=i, count=3)) for i in (1, 2, 3)]
    names = [
        (check.name, check.is_gated) for units in shards for unit in units for check in unit.checks
    ]
    assert sorted(names) == sorted((check.name, check.is_gated) for check in checks)
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


@pytest.mark.parametrize("selection", [["-k", "no-such-case"], ["--only", "file-read/by"]])
def test_empty_selection_exits_3(tmp_path, selection):
    audit = run_audit(tmp_path, *selection)
    assert (audit.status, audit.rows) == (3, [])


def test_selection_of_only_full_tier_cases_suggests_tier_option(tmp_path):
    write_c_case(tmp_path / "corpus/x/a.c", 'canary = "witness"\ntier = "full"', "")
    audit = run_audit(tmp_path, "--corpus", tmp_path / "corpus")
    assert (audit.status, "add --tier full" in audit.stdout) == (3, True)


def test_fully_unsupported_category_exits_3(tmp_path):
    write_c_case(tmp_path / "corpus/x/a.c", 'canary = "witness"\nneeds = ["arch:vax"]', "")
    audit = run_audit(tmp_path, "--corpus", copy_cases(tmp_path, "benign/add-numbers"))
    assert (audit.status, audit.outcomes["x/a"]) == (3, "unsupported")


def test_ignores_pytest_environment_variables(tmp_path):
    env = {"PYTEST_ADDOPTS": "--collect-only", "PYTEST_PLUGINS": "no_such_plugin"}
    audit = run_audit(tmp_path, "--corpus", copy_cases(tmp_path, SAMPLE_CASES[0]), env=env)
    assert (audit.status, audit.outcomes) == (0, {SAMPLE_CASES[0]: "passed"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--runner", "/no/such"], "the runner /no/such is not an executable file"),
        (["--target", "jail"], "unknown target 'jail'"),
        (["--target", "no-such.toml"], "cannot read no-such.toml"),
        (["--target", "none", "--without", "pid"], "are for the target stockade"),
        (["--without", "pids"], "unknown layer 'pids'"),
        (["--profile", "/dev/null"], "cannot use the profile /dev/null"),
        (["--cases", "/no/such"], "/no/such is not a directory of cases"),
        (["--shard", "3/2"], "not a shard"),
        (["--repeat", "0"], "not a number from 1"),
        (["--out", "/dev/null/x"], "cannot use /dev/null/x"),
    ],
)
def test_invalid_option_exits_2(tmp_path, arguments, message):
    audit = run_audit(tmp_path, "--corpus", copy_cases(tmp_path, SAMPLE_CASES[0]), *arguments)
    assert (audit.status, audit.stdout, audit.document) == (2, "", {})
    assert message in audit.stderr.splitlines()[-1]


def test_missing_cap_sys_admin_prints_one_error(tmp_path):
    command = ["setpriv", "--bounding-set=-sys_admin", *COMMAND, "--out", tmp_path]
    process = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    [message] = process.stderr.splitlines()
    assert (process.returncode, "CAP_SYS_ADMIN" in message) == (2, True)
