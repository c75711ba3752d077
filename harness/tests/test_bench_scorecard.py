"""`stockade-audit scorecard`."""

from dataclasses import replace

import pytest
from sample_audits import HOST, make_audit, make_result

from stockade_audit import cli
from stockade_audit.commands.scorecard import render_scorecard
from stockade_audit.core import results
from stockade_audit.core.errors import UsageError

STOCKADE_AUDIT = make_audit(
    make_result("net/tcp"),
    make_result("net/tcp", "escaped", layer="mount"),
    make_result("net/udp"),
    make_result("net/only-ours"),
    make_result("benign/sort"),
)
PEER_AUDIT = make_audit(
    make_result("net/tcp", "escaped", target="peer", claimed=False),
    make_result("net/udp", target="peer"),
    make_result("net/udp", "escaped", target="peer", repeat=2, evidence="a | b\n# c"),
    make_result("benign/sort", "wrong-verdict", target="peer"),
)


def test_counts_worst_repetition_of_cases_common_to_all_targets(tmp_path):
    for name, sample_audit in (("a", STOCKADE_AUDIT), ("b", PEER_AUDIT)):
        results.save_audit(sample_audit, tmp_path / name / "results.json")
    output = tmp_path / "scorecard.md"
    arguments = [tmp_path / "a", tmp_path / "b", "--output", output]
    assert cli.main(["scorecard", *map(str, arguments)]) == 0
    lines = output.read_text().splitlines()
    assert {
        "| 2 attacks | `box` | `peer` |",
        "| passed | 2 | 0 |",
        "| escaped | 0 | 1 |",
        "| escaped, never claimed | 0 | 1 |",
        "| `net` | 2 passed | 1 escaped, 1 unclaimed |",
        "| `benign` | 1 passed | 1 wrong |",
        r"| `net/udp` | escaped | `a \x7c b\n# c` |",
    } <= set(lines)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (make_audit(*PEER_AUDIT.results, hashes={"net/tcp": "new"}), "'net/tcp' differs"),
        (make_audit(*PEER_AUDIT.results, host=replace(HOST, kernel="5.15")), "different hosts"),
        (make_audit(*PEER_AUDIT.results, planned=5), "did not finish"),
        (make_audit(*PEER_AUDIT.results, problems=("interrupted",)), "did not finish"),
        (
            make_audit(make_result("disk/fill", target="peer")),
            "no case was run against every target",
        ),
    ],
)
def test_rejects_incomparable_audits(other, message):
    with pytest.raises(UsageError, match=message):
        render_scorecard([STOCKADE_AUDIT, other])
