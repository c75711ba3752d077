"""Tests the commands `baseline`, `diff` and `report`, and the files that they read."""

import dataclasses
import json

import pytest
from sample_audits import make_audit, make_result

from stockade_audit import cli
from stockade_audit.core import paths, results
from stockade_audit.core.results import Shard, TargetInfo
from stockade_audit.evidence.corpus import load_cases

WAIVER_TOML = """schema = 1
[[waiver]]
case = "net/a"
target = "box"
outcome = "escaped"
reason = "known"
expires = 2999-01-01
"""


@pytest.fixture
def command_runner(tmp_path, monkeypatch, capsys):
    """A function that saves each keyword argument as NAME/results.json and runs a command."""
    monkeypatch.chdir(tmp_path)

    def run_command(command, **audits):
        for name, sample_audit in audits.items():
            results.save_audit(sample_audit, tmp_path / name / "results.json")
        status = cli.main(command.split())
        return status, "".join(capsys.readouterr())

    return run_command


def make_shard(index, *shard_results, count=2, **fields):
    return make_audit(
        *shard_results, shard=Shard(index=index, count=count), planned=len(shard_results), **fields
    )


def test_diff_accepts_baseline_or_earlier_results(command_runner, tmp_path):
    old = make_audit(
        make_result("net/a"), make_result("net/a", layer="network"), make_result("net/b", "escaped")
    )
    new = make_audit(make_result("net/a", "escaped"), make_result("net/b"), make_result("net/c"))
    assert command_runner("baseline old --out base.json", old=old, new=new)[0] == 0
    line = '"net/a": {"default": "passed", "only-network": "passed"}'
    assert line in (tmp_path / "base.json").read_text()

    status, output = command_runner("diff base.json new")
    assert status == 1
    assert output.splitlines()[:4] == [
        "new escape (1)",
        "  net/a on box: was passed, now escaped",
        "lost coverage (1)",
        "  net/a[only-network] on box: was passed, now not run",
    ]
    for command in ("diff old/results.json new", "diff new --baseline base.json"):
        assert command_runner(command) == (1, output)
    kinds = [
        change["kind"] for change in json.loads(command_runner("diff old new --json")[1])["changes"]
    ]
    assert kinds == ["new-escape", "lost-coverage", "fixed", "new-case"]


@pytest.mark.parametrize(
    "incomplete_audit",
    [
        make_audit(),
        make_shard(1, make_result("net/a")),
        make_audit(make_result("net/a"), problems=("interrupted",)),
    ],
)
def test_rejects_incomplete_audit_as_baseline(command_runner, incomplete_audit):
    for command in ("baseline old --out base.json", "diff old new"):
        status, output = command_runner(
            command, old=incomplete_audit, new=make_audit(make_result("net/a"))
        )
        assert (status, "cannot serve as a baseline" in output) == (2, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"\xff\xfe{}", "not UTF-8"),
        (b"[]", 'no "schema"'),
        (b'{"schema": 2}', "has schema 2"),
        (b'{"schema": 1, "machine": "", "hashes": {}, "quick": {}}', "lists no case"),
        (b'{"schema": 1, "host": {}, "results": [{"case": 1}]}', "results[0].case"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_baseline_exits_2(command_runner, tmp_path, content, message):
    (tmp_path / "base.json").write_bytes(content)
    status, output = command_runner("diff base.json new", new=make_audit(make_result("net/a")))
    assert (status, message in output) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        WAIVER_TOML,
        "\ufeff" + WAIVER_TOML.replace("\n", "\r\n\r\n"),
        WAIVER_TOML.replace('"escaped"', '" Escaped "'),
        WAIVER_TOML.replace("2999-01-01", '"2999-01-01"'),
    ],
)
def test_accepts_waiver_formatting_variants(command_runner, tmp_path, text):
    (tmp_path / "w.toml").write_text(text, newline="")
    status, output = command_runner(
        "report new --waivers w.toml", new=make_audit(make_result("net/a", "escaped"))
    )
    assert (status, "1 waived result" in output) == (0, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WAIVER_TOML.replace("expires = 2999-01-01", ""), "`expires`"),
        (WAIVER_TOML.replace("2999-01-01", '"01/02/2999"'), "expires"),
        (WAIVER_TOML.replace('"known"', '" "'), "reason is empty"),
        (WAIVER_TOML.replace("net/a", "net/*"), "patterns are not allowed"),
        (WAIVER_TOML.replace("escaped", "passed"), "is not one of"),
        (WAIVER_TOML.replace("[[waiver]]", "[[waivers]]"), "unknown field `waivers`"),
        (WAIVER_TOML + WAIVER_TOML.removeprefix("schema = 1"), "already waived"),
        (WAIVER_TOML + "oops", "not valid TOML"),
        (WAIVER_TOML + "#" * (1 << 20), "larger than 1 MiB"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_invalid_waiver_exits_2(command_runner, tmp_path, text, message):
    (tmp_path / "w.toml").write_text(text)
    status, output = command_runner(
        "report new --waivers w.toml", new=make_audit(make_result("net/a"))
    )
    assert (status, message in output) == (2, True)


def test_report_merges_shards(command_runner, tmp_path):
    assert (
        command_runner(
            "report a b --out all",
            a=make_shard(1, make_result("net/a")),
            b=make_shard(2, make_result("fs/b")),
        )[0]
        == 0
    )
    assert [result.case for result in results.load_audit(tmp_path / "all").results] == [
        "net/a",
        "fs/b",
    ]
    file_names = {path.name for path in (tmp_path / "all").iterdir()}
    assert file_names == {"results.json", "report.md", "junit.xml", "report.html"}


def test_merged_results_record_missing_shard(command_runner):
    for command in ("report a --out all", "report all"):
        status, output = command_runner(command, a=make_shard(1, make_result("net/a")))
        assert (status, "shard 2 of 2 is missing" in output) == (3, True)


OTHER_BUILD_TARGETS = (TargetInfo(name="box", runner_hash="other"),)


@pytest.mark.parametrize(
    ("second_shard", "message"),
    [
        (make_shard(1, make_result("net/b")), "shard 1 of 2 was given 2 times"),
        (make_shard(2, make_result("net/b"), count=3), "differ in the number of shards"),
        (make_shard(2, make_result("net/b"), tier="full"), "differ in the tier"),
        (
            dataclasses.replace(make_shard(2, make_result("net/b")), targets=OTHER_BUILD_TARGETS),
            "differ in the targets",
        ),
        (
            make_shard(2, make_result("net/a", layer="pid"), hashes={"net/a": "x"}),
            "versions of net/a",
        ),
        (make_shard(2, make_result("net/a")), "more than one shard"),
        (
            make_audit(make_result("net/b"), shard=Shard(index=2, count=2), planned=5),
            "6 runs were planned",
        ),
        (make_audit(make_result("net/b")), "not a shard"),
    ],
)
def test_mismatched_shards_exit_3(command_runner, second_shard, message):
    status, output = command_runner(
        "report a b", a=make_shard(1, make_result("net/a")), b=second_shard
    )
    assert (status, message in output) == (3, True)


@pytest.mark.parametrize("command", ["report a --out a", "baseline b --out b/results.json"])
def test_refuses_to_overwrite_input(command_runner, command):
    status, output = command_runner(
        command, a=make_shard(1, make_result("net/a")), b=make_audit(make_result("net/a"))
    )
    assert (status, "would overwrite" in output) == (2, True)


def test_for_this_kernel_drops_only_unmodified_cases_with_unmet_kernel_requirement(
    tmp_path, monkeypatch
):
    corpus = tmp_path / "attacks/benign"
    corpus.mkdir(parents=True)
    needs = {"kernel": "kernel:999.0", "edited": "kernel:999.0", "tool": "program:absent-tool"}
    for name, requirement in (needs | {"runnable": "kernel:2.6"}).items():
        (corpus / f"{name}.sh").write_text(
            f'# title = "t"\n# stdout = ""\n# needs = ["{requirement}"]\n'
        )
    monkeypatch.setattr(paths, "get_corpus_dir", lambda: corpus.parent)
    hashes = {case.name: case.hash for case in load_cases([corpus.parent])}
    original = {
        "schema": 1,
        "machine": "",
        "hashes": hashes | {"benign/edited": "0"},
        "quick": {"stockade": {name: {"default": "passed"} for name in hashes}},
    }
    source, output = tmp_path / "original.json", tmp_path / "own.json"
    source.write_text(json.dumps(original))
    assert cli.main(["baseline", str(source), "--for-this-kernel", "--out", str(output)]) == 0
    outcomes = json.loads(output.read_text())["quick"]["stockade"]
    assert [name for name in outcomes if outcomes[name]["default"] != "passed"] == ["benign/kernel"]
