"""Symbolic expressions over the fields of a system call, and the z3 solver that decides them.

A term is a Python int or bool if its value is constant, and a z3 expression otherwise. Filters
decide most system calls without reading an argument, so most terms never reach the solver.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import z3

from stockade_audit.core.deadline import Deadline
from stockade_audit.seccomp.abi import ARGUMENT_COUNT, WORD_MASK, Syscall

type Term = Any
type Operator = Literal["==", "!=", "<", "<=", ">", ">="]

ALL_BITS = (1 << 64) - 1
_HIGH_WORD_MASK = WORD_MASK << 32
INSTRUCTION_POINTER_INDEX = ARGUMENT_COUNT  # in OPERANDS, as a seventh argument

ARCH = z3.BitVec("arch", 32)
NUMBER = z3.BitVec("number", 32)
OPERANDS = (*(z3.BitVec(f"arg{i}", 64) for i in range(ARGUMENT_COUNT)), z3.BitVec("ip", 64))

_NEGATED_OPERATORS: dict[Operator, Operator] = {
    "==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
}  # fmt: skip


def is_constant(term: Term) -> bool:
    return isinstance(term, int)


def is_identical(left: Term, right: Term) -> bool:
    """Test for structural equality, which unlike logical equivalence needs no solver."""
    if is_constant(left) or is_constant(right):
        return is_constant(left) and is_constant(right) and bool(left == right)
    return bool(left.eq(right))


def to_bit_vector(term: Term) -> Term:
    return z3.BitVecVal(int(term), 32) if is_constant(term) else term


def make_not(term: Term) -> Term:
    return not term if is_constant(term) else z3.Not(term)


def make_and(*terms: Term) -> Term:
    if any(is_constant(term) and not term for term in terms):
        return False
    symbolic = [term for term in terms if not is_constant(term)]
    return z3.And(symbolic) if len(symbolic) > 1 else symbolic[0] if symbolic else True


def make_or(*terms: Term) -> Term:
    if any(is_constant(term) and term for term in terms):
        return True
    symbolic = [term for term in terms if not is_constant(term)]
    return z3.Or(symbolic) if len(symbolic) > 1 else symbolic[0] if symbolic else False


def make_if(condition: Term, if_true: Term, if_false: Term) -> Term:
    """Return `if_true` where `condition` is true, else `if_false`. Both are 32-bit words."""
    if is_constant(condition):
        return if_true if condition else if_false
    if is_identical(if_true, if_false):
        return if_true
    return z3.If(condition, to_bit_vector(if_true), to_bit_vector(if_false))


def make_comparison(left: Term, operator: Operator, right: Term) -> Term:
    """Return the unsigned comparison `left operator right`."""
    if operator == "==":
        return left == right
    if operator == ">":
        return left > right if is_constant(left) and is_constant(right) else z3.UGT(left, right)
    if operator == "<":
        return make_comparison(right, ">", left)
    return make_not(make_comparison(left, _NEGATED_OPERATORS[operator], right))


def make_membership(term: Term, values: Iterable[int]) -> Term:
    """Return a term that is true where `term` equals one of `values`."""
    return make_or(*(term == int(value) for value in values))


@dataclass(frozen=True)
class ArgumentCondition:
    """The unsigned 64-bit comparison `OPERANDS[index] & mask operator value`."""

    index: int
    operator: Operator
    value: int
    mask: int = ALL_BITS

    def matches_call(self, call: Syscall) -> bool:
        operand = (*call.args, call.instruction_pointer)[self.index]
        return bool(make_comparison(operand & self.mask, self.operator, self.value))

    def to_term(self) -> Term:
        return _build_condition_term(self)

    def make_negation(self) -> ArgumentCondition:
        operator = _NEGATED_OPERATORS[self.operator]
        return ArgumentCondition(self.index, operator, self.value, self.mask)

    def __str__(self) -> str:
        name, value = str(OPERANDS[self.index]), self.value
        if self.mask == WORD_MASK:
            name = f"low32({name})"
        elif self.mask == _HIGH_WORD_MASK and not value & WORD_MASK:
            name, value = f"high32({name})", value >> 32
        elif self.mask != ALL_BITS:
            name = f"({name} & {self.mask:#x})"
        return f"{name} {self.operator} {format_argument(value)}"


@cache
def _build_condition_term(condition: ArgumentCondition) -> Term:
    masked = OPERANDS[condition.index] & condition.mask
    return make_comparison(masked, condition.operator, z3.BitVecVal(condition.value, 64))


def make_conjunction(conditions: Iterable[ArgumentCondition]) -> Term:
    return make_and(*(condition.to_term() for condition in conditions))


def format_conjunction(conditions: Iterable[ArgumentCondition]) -> str:
    return " and ".join(map(str, conditions))


def format_argument(value: int) -> str:
    return str(value) if value < 64 else hex(value)


class SolverTimeoutError(Exception):
    """The solver's deadline passed before it decided the query."""


class Solver:
    """A z3 solver whose queries share one deadline, `timeout_s` seconds after construction."""

    def __init__(self, timeout_s: float) -> None:
        self._deadline = Deadline(timeout_s)
        self._z3 = z3.SolverFor("QF_BV")

    def check_deadline(self) -> None:
        if self._deadline.has_expired:
            raise SolverTimeoutError

    def is_satisfiable(self, *terms: Term) -> bool:
        """Return whether some system call satisfies all of `terms`."""
        return self._find_model(make_and(*terms)) is not None

    def find_example(self, formula: Term, default_call: Syscall) -> Syscall | None:
        """Return a call that satisfies `formula`, or None if there is none.

        The call differs from `default_call` only where `formula` requires it.
        """
        model = self._find_model(formula)
        if model is None or is_constant(formula):
            return None if model is None else default_call
        defaults = [
            (ARCH, default_call.arch),
            (NUMBER, default_call.number),
            *zip(OPERANDS, (*default_call.args, default_call.instruction_pointer), strict=True),
        ]
        soft_constraints = [
            variable == default for variable, default in defaults if model[variable] is not None
        ]
        # Prefer small arguments: programs pass those, and they are easier to read.
        soft_constraints += [
            z3.ULT(operand, 1 << bit_count)
            for operand in OPERANDS
            if model[operand] is not None
            for bit_count in (32, 33)
        ]
        for constraint in soft_constraints:
            constrained = make_and(formula, constraint)
            if z3.is_true(model.eval(constraint, model_completion=True)):
                formula = constrained
            elif (constrained_model := self._find_model(constrained)) is not None:
                model, formula = constrained_model, constrained
        arch, number, *args, instruction_pointer = (
            default if model[variable] is None else model[variable].as_long()
            for variable, default in defaults
        )
        return Syscall(arch, number, tuple(args), instruction_pointer)

    def _find_model(self, formula: Term) -> Any:
        """Return a z3 model, True for a constant true `formula`, or None if it is unsatisfiable."""
        if is_constant(formula):
            return True if formula else None
        self.check_deadline()
        self._z3.set("timeout", min(int(self._deadline.remaining_s * 1000) + 1, WORD_MASK))
        self._z3.push()
        try:
            self._z3.add(formula)
            result = self._z3.check()
            if result == z3.unknown:
                raise SolverTimeoutError
            return self._z3.model() if result == z3.sat else None
        finally:
            self._z3.pop()
