"""Finds the gaps that make an audit inconclusive whatever its outcomes. No waiver covers them."""

from stockade_audit.core.results import Audit
from stockade_audit.gate.checks import INCONCLUSIVE_OUTCOMES


def find_coverage_gaps(audit: Audit) -> list[str]:
    """Describe each recorded problem, missing result, and untested category or target."""
    gaps = list(audit.run.problems)
    planned_count, result_count = audit.run.planned, len(audit.results)
    if planned_count is not None and result_count != planned_count:
        gaps.append(f"{planned_count} runs were planned, but {result_count} were recorded")
    if not audit.results:
        return gaps or ["the selection matches no case"]
    if audit.run.shard is not None:
        return gaps  # a shard is an arbitrary subset, so the rest is checked after the merge
    selected = {(result.target, result.category) for result in audit.results}
    conclusive = {
        (result.target, result.category)
        for result in audit.results
        if result.outcome not in INCONCLUSIVE_OUTCOMES
    }
    for target, category in sorted(selected - conclusive):
        gaps.append(f"nothing in category {category} could run against {target}")
    tested_targets = {target for target, _ in selected}
    for target in sorted({info.name for info in audit.targets} - tested_targets):
        gaps.append(f"no case ran against {target}")
    return gaps
