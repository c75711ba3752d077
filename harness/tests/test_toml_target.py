"""Targets defined by a TOML file."""

import re
from dataclasses import replace

import pytest
from audit_support import copy_cases, run_audit, write_file

from stockade_audit.core import paths
from stockade_audit.core.errors import UsageError
from stockade_audit.core.limits import Limits
from stockade_audit.evidence.trial import create_request
from stockade_audit.targets.base import CannotRunError
from stockade_audit.targets.toml_target import TomlTarget

MINIMAL_DESCRIPTION = 'name = "jail"\ncommand = ["env", "{options}", "{argv}"]\n'


def test_example_from_manual_gives_expected_outcomes(tmp_path):
    manual = (paths.get_corpus_dir().parent / "docs/other-sandboxes.md").read_text()
    file = write_file(tmp_path / "jail.toml", re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    expected = {
        "benign/add-numbers": "passed",
        "network/udp": "passed",
        "time/sleep": "passed",
        "file-read/by-path": "escaped",
    }
    audit = run_audit(
        tmp_path, "--target", file, "--corpus", copy_cases(tmp_path, *expected), jobs=2
    )
    assert audit.outcomes == expected
    assert [row["case"] for row in audit.rows if not row["claimed"]] == ["file-read/by-path"]


def test_placeholders_are_not_expanded_recursively(tmp_path):
    options = '[options]\nmemory = ["-m{kib}"]\ncpu_time = ["{s}"]\nenv = ["{name}={value}"]\n'
    target = TomlTarget.from_file(write_file(tmp_path / "t.toml", MINIMAL_DESCRIPTION + options))
    request = replace(
        create_request(tmp_path / "run", ("/a", "{stdin}"), b""),
        limits=Limits(memory=2**20, cpu_time=1_200_000, output=5),
        env={"A": "{name} b"},
    )
    assert target.build_command(request)[1:] == ["A={name} b", "2", "-m1024", "/a", "{stdin}"]
    with pytest.raises(CannotRunError, match=r"options\.writable"):
        target.build_command(replace(request, writable=(tmp_path,)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "jail"', "missing required field `command`"),
        ('name = "jail"\ncommand = ["env"]', "does not include the program"),
        ('name = "jail"\ncommand = ["env", "{argv}", "{memory}"]', "cannot contain {memory}"),
        ('name = "jail"\ncommand = ["no-such-jail", "{argv}"]', "which is not installed"),
        ('name = "jail"\ncommand = ["env", "{argv}"]\noptions.env = []', 'no "{options}"'),
        (MINIMAL_DESCRIPTION + "schema = 2", "$.schema"),
        (MINIMAL_DESCRIPTION + 'layers = ["net"]', "unknown layer 'net'"),
        (MINIMAL_DESCRIPTION + 'options.memory = ["{ms}"]', "may use {bytes}, {kib}, {mib}"),
        (MINIMAL_DESCRIPTION + "options.ram = []", "unknown option 'ram'"),
        (MINIMAL_DESCRIPTION + '[[verdicts]]\nverdict = "tle"', "unknown verdict 'tle'"),
        (MINIMAL_DESCRIPTION + '[[verdicts]]\nverdict = "ok"\nmatches = "("', "unterminated"),
        (MINIMAL_DESCRIPTION + "name =\n", "line 3"),
    ],
)
def test_invalid_description_reports_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        TomlTarget.from_file(write_file(tmp_path / "t.toml", text))
