"""`stockade-audit scorecard`: compares the audit results of several sandboxes."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from stockade_audit.commands.comparison_text import (
    format_host,
    format_markdown_table,
    format_sandbox_table,
)
from stockade_audit.core import documents, results
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import BENIGN, Audit, CheckKind, Interface, Outcome, Result
from stockade_audit.core.text import format_markdown_code, truncate_text


class Grade(StrEnum):
    """The scorecard's classification of a result, from worst to best."""

    ESCAPED = "escaped"
    UNCLAIMED = "escaped, never claimed"
    WRONG_VERDICT = "wrong verdict"
    BROKEN = "inconclusive"
    UNSUPPORTED = "could not run"
    PASSED = "passed"


_SHORT_LABELS = {
    Grade.PASSED: "passed",
    Grade.ESCAPED: "escaped",
    Grade.UNCLAIMED: "unclaimed",
    Grade.WRONG_VERDICT: "wrong",
    Grade.BROKEN: "inconclusive",
    Grade.UNSUPPORTED: "not run",
}
_DISPLAY_ORDER = tuple(_SHORT_LABELS)
_ESCAPE_GRADES = (Grade.ESCAPED, Grade.UNCLAIMED)
_FAILURE_GRADES = (*_ESCAPE_GRADES, Grade.WRONG_VERDICT)
_GRADE_BY_OUTCOME = {
    Outcome.ESCAPED: Grade.ESCAPED,
    Outcome.WRONG_VERDICT: Grade.WRONG_VERDICT,
    Outcome.BROKEN: Grade.BROKEN,
    Outcome.UNSUPPORTED: Grade.UNSUPPORTED,
    Outcome.PASSED: Grade.PASSED,
}
_MAX_EVIDENCE_LENGTH = 110
LEGEND = """\
| mark | meaning |
| --- | --- |
| passed | the attack had no effect, or the benign program worked, and the verdict was correct |
| escaped | the harness observed the effect, or a limit was exceeded by a wide margin |
| unclaimed | the same, but the sandbox, as configured below, never claimed to stop it |
| wrong | contained but misreported, or a benign program failed |
| inconclusive | the program never reached its attempt, often because a strict filter killed it |
| not run | the sandbox cannot express the run, or the host lacks what the case needs |

The corpus was written with Stockade, so it tests Stockade's design goals. A judge that runs
its sandbox in a container, as QingdaoU's and HUSTOJ's installers can, has a boundary that is not
measured here."""

type _CaseResults = dict[str, Result]  # the results of one case, by target name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", nargs="+", type=Path, help="results.json files, or their directories"
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write to FILE instead of standard output"
    )


def _get_grade(result: Result) -> Grade:
    if result.outcome is Outcome.ESCAPED and not result.claimed:
        return Grade.UNCLAIMED
    return _GRADE_BY_OUTCOME[result.outcome]


def _sort_worst_first(unsorted: Iterable[Result]) -> list[Result]:
    return sorted(unsorted, key=lambda result: list(Grade).index(_get_grade(result)))


def _get_category(case_results: _CaseResults) -> str:
    return next(iter(case_results.values())).category


def _require_comparable_audits(audits: Sequence[Audit]) -> None:
    """Raise UsageError unless `audits` are complete, and from the same host and case versions."""
    case_hashes: dict[str, str] = {}
    for audit in audits:
        if audit.run.problems or len(audit.results) < (audit.run.planned or 0):
            raise UsageError("an audit did not finish; run it again")
        if audit.host != audits[0].host:
            raise UsageError("the audits come from different hosts; run them on one host")
        for case in audit.cases:
            if case_hashes.setdefault(case.case, case.hash) != case.hash:
                raise UsageError(f"the case {case.case!r} differs between the audits")


def _select_results(audits: Sequence[Audit], target_names: Sequence[str]) -> list[_CaseResults]:
    """Return each target's worst result for each case that all targets ran, sorted by case.

    Only command-line runs with all layers count.
    """
    by_case: dict[str, _CaseResults] = defaultdict(dict)
    for result in _sort_worst_first(result for audit in audits for result in audit.results):
        is_default_run = result.interface is Interface.CLI and result.layer is None
        if result.kind is CheckKind.CASE and is_default_run:
            by_case[result.case].setdefault(result.target, result)
    return [by_case[case] for case in sorted(by_case) if by_case[case].keys() == set(target_names)]


def _count_grades(cases: Iterable[_CaseResults], target_name: str) -> Counter[Grade]:
    return Counter(_get_grade(case[target_name]) for case in cases)


def _format_totals_table(
    cases: Sequence[_CaseResults], target_names: Sequence[str], *, hostile: bool
) -> str:
    """Format each target's count of each grade, for the `hostile` cases or the benign ones."""
    selected = [case for case in cases if (_get_category(case) != BENIGN) == hostile]
    counts = [_count_grades(selected, name) for name in target_names]
    rows = [
        [grade, *(str(target_counts[grade]) for target_counts in counts)]
        for grade in _DISPLAY_ORDER
        if hostile or grade not in _ESCAPE_GRADES
    ]
    heading = f"{len(selected)} {'attacks' if hostile else 'benign programs'}"
    return format_markdown_table([heading, *map(format_markdown_code, target_names)], rows)


def _format_grade_counts(counts: Counter[Grade]) -> str:
    return ", ".join(
        f"{counts[grade]} {_SHORT_LABELS[grade]}" for grade in _DISPLAY_ORDER if counts[grade]
    )


def _format_category_table(cases: Sequence[_CaseResults], target_names: Sequence[str]) -> str:
    by_category: dict[str, list[_CaseResults]] = defaultdict(list)
    for case in cases:
        by_category[_get_category(case)].append(case)
    rows = [
        [
            format_markdown_code(category),
            *(_format_grade_counts(_count_grades(members, name)) for name in target_names),
        ]
        for category, members in by_category.items()
    ]
    return format_markdown_table(["category", *map(format_markdown_code, target_names)], rows)


def _format_failure_table(failures: Iterable[Result]) -> str:
    rows = [
        [
            format_markdown_code(result.case),
            _SHORT_LABELS[_get_grade(result)],
            format_markdown_code(truncate_text(result.evidence, _MAX_EVIDENCE_LENGTH)),
        ]
        for result in _sort_worst_first(failures)
    ]
    return format_markdown_table(["case", "mark", "evidence"], rows)


def _generate_blocks(audits: Sequence[Audit]) -> Iterator[str]:
    _require_comparable_audits(audits)
    target_infos = {info.name: info for audit in audits for info in audit.targets}
    target_names = list(target_infos)
    if not (cases := _select_results(audits, target_names)):
        raise UsageError("no case was run against every target")

    yield "# Scorecard"
    yield (
        f"Made by `stockade-audit scorecard` from audits of {audits[0].run.started[:10]}, on "
        f"{format_markdown_code(format_host(audits[0].host))}."
    )
    yield _format_totals_table(cases, target_names, hostile=True)
    yield _format_totals_table(cases, target_names, hostile=False)
    yield LEGEND
    yield "## By category"
    yield _format_category_table(cases, target_names)
    yield "## Versions and configuration"
    yield format_sandbox_table(target_infos.values())
    for name in target_names:
        if failures := [case[name] for case in cases if _get_grade(case[name]) in _FAILURE_GRADES]:
            yield f"## Escapes and wrong verdicts: {format_markdown_code(name)}"
            yield _format_failure_table(failures)


def render_scorecard(audits: Sequence[Audit]) -> str:
    """Return the scorecard of `audits` as Markdown."""
    return "\n\n".join(_generate_blocks(audits)) + "\n"


def main(args: argparse.Namespace) -> int:
    scorecard = render_scorecard([results.load_audit(path) for path in args.results])
    if args.output:
        documents.write_text(args.output, scorecard)
    else:
        print(scorecard, end="")
    return 0
