"""Formats a formula about a system call's arguments as text in disjunctive normal form."""

from collections.abc import Sequence
from itertools import product

from stockade_audit.seccomp.abi import WORD_MASK, Syscall
from stockade_audit.seccomp.terms import (
    ALL_BITS,
    ArgumentCondition,
    Solver,
    SolverTimeoutError,
    Term,
    format_conjunction,
    make_and,
    make_conjunction,
    make_not,
)

ANY_ARGUMENTS = "any arguments"
_NO_DESCRIPTION = "arguments that have no short description; see the witness"
_MAX_CLAUSES = 8
_MAX_COMBINED_CONDITIONS = 2000

type _Clause = list[ArgumentCondition]  # a conjunction


def describe_formula(
    formula: Term,
    assumption: Term,
    tested_conditions: Sequence[ArgumentCondition],
    default_call: Syscall,
    solver: Solver,
) -> str:
    """Return a disjunction over `tested_conditions` that equals `formula` under `assumption`.

    The text is marked as incomplete if it needs more than _MAX_CLAUSES clauses, if the filters
    do arithmetic that no condition expresses, or if the solver times out.
    """
    atoms = _add_64_bit_conditions(tested_conditions)
    complement = make_and(assumption, make_not(formula))
    clauses: list[_Clause] = []
    uncovered = make_and(assumption, formula)
    try:
        while (call := solver.find_example(uncovered, default_call)) is not None:
            literals = _get_true_literals(atoms, call)
            if len(clauses) == _MAX_CLAUSES or solver.is_satisfiable(
                complement, make_conjunction(literals)
            ):
                return _format_clauses(clauses, is_complete=False)
            literals.sort(key=_rank_readability)
            clauses.append(_minimize_clause(literals, complement, solver))
            uncovered = make_and(uncovered, make_not(make_conjunction(clauses[-1])))
        for clause in list(clauses):  # remove each clause that the others imply
            other_negations = [
                make_not(make_conjunction(other)) for other in clauses if other is not clause
            ]
            if not solver.is_satisfiable(assumption, make_conjunction(clause), *other_negations):
                clauses.remove(clause)
    except SolverTimeoutError:
        return _format_clauses(clauses, is_complete=False)
    return _format_clauses(clauses, is_complete=True)


def _add_64_bit_conditions(conditions: Sequence[ArgumentCondition]) -> list[ArgumentCondition]:
    """BPF tests an argument as two words. Add the 64-bit tests that such pairs may implement."""
    high_equalities = [c for c in conditions if c.mask > WORD_MASK and c.operator == "=="]
    low_conditions = [c for c in conditions if c.mask <= WORD_MASK]
    combined = [
        ArgumentCondition(low.index, low.operator, high.value | low.value, high.mask | low.mask)
        for high, low in product(high_equalities, low_conditions)
        if high.index == low.index
    ]
    return list(dict.fromkeys([*conditions, *combined[:_MAX_COMBINED_CONDITIONS]]))


def _get_true_literals(atoms: Sequence[ArgumentCondition], call: Syscall) -> _Clause:
    """Return each of `atoms` or its negation, whichever `call` satisfies.

    Omit the `!=` literals, often hundreds, that an `==` literal on the same bits implies.
    """
    literals = [atom if atom.matches_call(call) else atom.make_negation() for atom in atoms]
    fixed_bits = {(literal.index, literal.mask) for literal in literals if literal.operator == "=="}
    return [
        literal
        for literal in literals
        if literal.operator != "!=" or (literal.index, literal.mask) not in fixed_bits
    ]


def _rank_readability(condition: ArgumentCondition) -> tuple[bool, bool, bool]:
    spans_both_words = condition.mask > WORD_MASK and bool(condition.mask & WORD_MASK)
    return (spans_both_words, condition.operator == "==", condition.mask == ALL_BITS)


def _minimize_clause(literals: _Clause, complement: Term, solver: Solver) -> _Clause:
    """Remove each of `literals`, earliest first, that is not needed to exclude `complement`."""
    required: _Clause = []
    while literals:
        drop_count = len(literals)
        while drop_count and solver.is_satisfiable(
            complement, make_conjunction(required + literals[drop_count:])
        ):
            drop_count //= 2
        if not drop_count:
            required.append(literals[0])
        literals = literals[drop_count or 1 :]
    return sorted(
        required, key=lambda literal: (literal.index, literal.operator != "==", literal.value)
    )


def _format_clauses(clauses: list[_Clause], is_complete: bool) -> str:
    texts = sorted(format_conjunction(clause) or ANY_ARGUMENTS for clause in clauses)
    if not is_complete:
        texts.append("others" if texts else _NO_DESCRIPTION)
    return ", or ".join(texts)
