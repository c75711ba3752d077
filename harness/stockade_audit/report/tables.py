"""Computes the totals and matrices that the report formats share."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stockade_audit.core.results import BENIGN, LAYERS, Audit, CheckKind, Outcome, Result
from stockade_audit.core.text import format_count
from stockade_audit.gate import GateDecision
from stockade_audit.gate.changes import BaselineChange
from stockade_audit.gate.checks import OUTCOMES_WORST_FIRST

_GROUPS = ("hostile", "benign", "one layer alone", "batch, library", "inspections", "sweeps")


@dataclass(frozen=True)
class OutcomeCell:
    """The outcomes of a set of checks on one target."""

    counts: Counter[Outcome]

    @property
    def worst_outcome(self) -> Outcome:
        """The worst outcome of the checks that ran, or UNSUPPORTED if none ran."""
        return next(iter(self._list_outcomes_except(Outcome.UNSUPPORTED)), Outcome.UNSUPPORTED)

    @property
    def score(self) -> str:
        """The number of passed checks over the total, as `61/62`."""
        return f"{self.counts[Outcome.PASSED]}/{self.counts.total()}"

    @property
    def not_passed_text(self) -> str:
        """The counts of the other outcomes, as `1 escaped, 2 broken`."""
        outcomes = self._list_outcomes_except(Outcome.PASSED)
        return ", ".join(f"{self.counts[outcome]} {outcome}" for outcome in outcomes)

    def _list_outcomes_except(self, excluded: Outcome) -> list[Outcome]:
        return [
            outcome
            for outcome in OUTCOMES_WORST_FIRST
            if self.counts[outcome] and outcome is not excluded
        ]


type OutcomeTable = dict[str, dict[str, OutcomeCell]]  # by row label, then by target


def list_target_names(audit: Audit) -> list[str]:
    names = [target.name for target in audit.targets] + [result.target for result in audit.results]
    return list(dict.fromkeys(names))


def _get_group(result: Result) -> str:
    if result.kind is not CheckKind.CASE:
        return "inspections" if result.kind is CheckKind.INSPECTION else "sweeps"
    if result.variant:
        return "one layer alone" if result.layer else "batch, library"
    return "benign" if result.category == BENIGN else "hostile"


def _count_outcomes(decision: GateDecision, get_label: Callable[[Result], str]) -> OutcomeTable:
    table: OutcomeTable = defaultdict(dict)
    for check in decision.checks.values():
        result = check.worst_result
        cell = table[get_label(result)].setdefault(result.target, OutcomeCell(Counter()))
        cell.counts[result.outcome] += 1
    return table


def count_by_group(decision: GateDecision) -> OutcomeTable:
    """Return one row for each of `_GROUPS`, which separate cases from variants and inspections."""
    table = _count_outcomes(decision, _get_group)
    return {group: table[group] for group in _GROUPS if group in table}


def count_by_category(decision: GateDecision) -> OutcomeTable:
    """Return one row for each category, in alphabetical order with `benign` last."""
    table = _count_outcomes(decision, lambda result: result.category)
    return {name: table[name] for name in sorted(table, key=lambda name: (name == BENIGN, name))}


def describe_scope(audit: Audit, decision: GateDecision) -> str:
    """Return a line such as `quick tier, 150 attack techniques, 60 benign programs, 480 checks`."""
    run = audit.run
    techniques = {info.case: info.technique for info in audit.cases}
    cases = {
        (result.case, result.category) for result in audit.results if result.kind is CheckKind.CASE
    }
    attacks = {techniques.get(case) or case for case, category in cases if category != BENIGN}
    parts = [
        f"{run.tier} tier" + (f" with -k {run.selection}" if run.selection else ""),
        format_count(len(attacks), "attack technique"),
        format_count(sum(category == BENIGN for _, category in cases), "benign program"),
        format_count(len(decision.checks), "check"),
    ]
    return ", ".join(parts) + (f", each {run.repeat} times" if run.repeat > 1 else "")


def format_change_counts(changes: Sequence[BaselineChange]) -> str:
    """Return a line such as `new escape: 1, fixed: 2`."""
    counts = Counter(change.kind.label for change in changes)
    return ", ".join(f"{label}: {count}" for label, count in counts.items()) or "no change"


@dataclass(frozen=True)
class LayerMatrixRow:
    """The result of one attack against each single layer."""

    case: str
    # By layer, or by a combination such as `rlimit+user`: "stops", "open", or the outcome of a
    # gated check that did not pass.
    states: dict[str, str]

    @property
    def stopping_layers(self) -> list[str]:
        return [layer for layer, state in self.states.items() if state == "stops"]

    @property
    def combination_states(self) -> dict[str, str]:
        return {layer: state for layer, state in self.states.items() if layer not in LAYERS}

    @property
    def is_complete(self) -> bool:
        """Whether every layer was tested."""
        return all(layer in self.states for layer in LAYERS)

    @property
    def has_single_stopping_layer(self) -> bool:
        return self.is_complete and len(self.stopping_layers) == 1


def build_layer_matrix(audit: Audit, decision: GateDecision) -> dict[str, list[LayerMatrixRow]]:
    """Return, by target, which layers stop each attack when all other layers are disabled."""
    states: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for cell in audit.matrix:
        states[cell.target, cell.case][cell.layer] = "stops" if cell.stops else "open"
    for check in decision.checks.values():
        result = check.worst_result
        if result.layer and result.kind is CheckKind.CASE and result.category != BENIGN:
            row_states = states[result.target, result.case]
            # A state from a check that did not pass is never overwritten.
            if row_states.get(result.layer) in (None, "stops", "open"):
                is_passed = result.outcome is Outcome.PASSED
                row_states[result.layer] = "stops" if is_passed else result.outcome.value
    matrix = defaultdict(list)
    for (target, case), row_states in sorted(states.items()):
        matrix[target].append(LayerMatrixRow(case, row_states))
    return dict(matrix)
