"""Renders report.html: the gate's decision, then the matrices, then every case."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from markupsafe import Markup

from stockade_audit.core.results import BENIGN, LAYERS, Audit, CaseInfo, CheckKind, Outcome
from stockade_audit.gate import GateDecision
from stockade_audit.gate.checks import OUTCOMES_WORST_FIRST, CheckResult
from stockade_audit.report import page, plots, tables


@dataclass(frozen=True)
class _CaseSection:
    """One case in the page's list of cases."""

    info: CaseInfo
    checks: list[CheckResult]
    anchor: str  # the element's id

    @property
    def worst_outcomes(self) -> dict[str, Outcome]:
        """The worst outcome on each target."""
        counts: dict[str, Counter[Outcome]] = defaultdict(Counter)
        for check in self.checks:
            counts[check.worst_result.target][check.outcome] += 1
        return {target: tables.OutcomeCell(counts[target]).worst_outcome for target in counts}


def _build_case_sections(audit: Audit, decision: GateDecision) -> list[_CaseSection]:
    """Return one section per case: failed cases first, then hostile ones, then benign ones."""
    case_infos = {info.case: info for info in audit.cases}
    checks_by_case = defaultdict(list)
    for check in decision.checks.values():
        checks_by_case[check.worst_result.case].append(check)
    categories = {case: checks[0].worst_result.category for case, checks in checks_by_case.items()}
    failure_ranks: dict[str, int] = {}
    for check in decision.failures:
        failure_ranks.setdefault(check.worst_result.case, OUTCOMES_WORST_FIRST.index(check.outcome))

    def get_sort_key(case: str) -> tuple[int, bool, str]:
        return failure_ranks.get(case, len(OUTCOMES_WORST_FIRST)), categories[case] == BENIGN, case

    return [
        _CaseSection(
            info=case_infos.get(case) or CaseInfo(case=case, category=categories[case], hash=""),
            checks=checks_by_case[case],
            anchor=f"case-{index}",
        )
        for index, case in enumerate(sorted(checks_by_case, key=get_sort_key))
    ]


def _plot_latency(audit: Audit) -> dict[str, Markup]:
    """Return the latency plots by caption, with one series per target and interface."""
    all_durations, benign_durations = defaultdict(list), defaultdict(list)
    for result in audit.results:
        if result.kind is CheckKind.CASE and result.layer is None and result.duration_s > 0:
            series = f"{result.target} {result.variant}".strip()
            all_durations[series].append(result.duration_s)
            if result.category == BENIGN and result.outcome is Outcome.PASSED:
                benign_durations[series].append(result.duration_s)
    bars = [
        plots.Bar(series, median(benign_durations[series]))
        for series in all_durations
        if benign_durations[series]
    ]
    figures = {}
    if all_durations:
        caption = "Cumulative distribution of case durations"
        figures[caption] = plots.plot_distributions(caption, all_durations)
    if bars:
        caption = "Median benign program"
        figures[caption] = plots.plot_bars(caption, bars)
    return figures


def render_html(audit: Audit, decision: GateDecision) -> str:
    sections = _build_case_sections(audit, decision)
    # A link may name either a check or a case.
    anchors = {
        check.worst_result.check_name: section.anchor
        for section in sections
        for check in section.checks
    } | {section.info.case: section.anchor for section in sections}
    return page.render_page(
        page.TEMPLATE_DIRECTORY / "report.html",
        page.TEMPLATE_DIRECTORY / "report.js",
        audit=audit,
        decision=decision,
        scope=tables.describe_scope(audit, decision),
        target_names=tables.list_target_names(audit),
        group_table=tables.count_by_group(decision),
        category_table=tables.count_by_category(decision),
        layers=LAYERS,
        layer_matrix=tables.build_layer_matrix(audit, decision),
        change_counts=tables.format_change_counts(decision.changes or ()),
        case_sections=sections,
        anchors=anchors,
        failed_keys=decision.failed_keys,
        outcomes=OUTCOMES_WORST_FIRST,
        figures=_plot_latency(audit),
    )
