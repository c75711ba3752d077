"""Evaluates filters on one system call, or symbolically on a range of calls with any arguments.

Execution paths are merged where they join, so the size of a decision's term grows with the length
of the program, not with the number of its paths.
"""

import heapq
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, reduce

import z3

from stockade_audit.seccomp import bpf, terms
from stockade_audit.seccomp.abi import WORD_MASK, Syscall, is_little_endian
from stockade_audit.seccomp.actions import ACTION_MASK, DATA_MASK, MAX_ERRNO, SeccompAction
from stockade_audit.seccomp.terms import (
    ArgumentCondition,
    Operator,
    Term,
    is_constant,
    make_and,
    make_comparison,
    make_if,
    make_not,
)

_SIGN_BIT = 0x8000_0000
_MAX_JSET_INTERVALS = 256  # how many intervals one bit test may split the 32-bit range into
_COMPARISON_OPERATORS: dict[int, Operator] = {bpf.JEQ: "==", bpf.JGT: ">", bpf.JGE: ">="}
_ARITHMETIC_OPERATORS: dict[int, Callable[[Term, Term], Term]] = {
    bpf.ADD: operator.add,
    bpf.SUB: operator.sub,
    bpf.MUL: operator.mul,
    bpf.OR: operator.or_,
    bpf.AND: operator.and_,
    bpf.XOR: operator.xor,
}
# Indexes of the registers in a machine state, which starts with the memory words.
_A, _X = bpf.MEMORY_WORDS, bpf.MEMORY_WORDS + 1


@dataclass(eq=False)
class Interval:
    """An inclusive range of architectures or system call numbers.

    Evaluation lowers `last` until every value in the range takes the same branches.
    """

    variable: Term
    first: int
    last: int

    def truncate_before(self, *boundaries: int) -> None:
        """End the interval just before the lowest of `boundaries` that is above `first`."""
        interval_ends = (boundary - 1 for boundary in boundaries if boundary > self.first)
        self.last = min([self.last, *interval_ends])

    def to_term(self) -> Term:
        return make_and(
            make_comparison(self.variable, ">=", self.first),
            make_comparison(self.variable, "<=", self.last),
        )


@dataclass(frozen=True)
class _ArgumentWord:
    """The bits in `mask` of the low (`shift` 0) or high (`shift` 32) word of argument `index`."""

    index: int
    shift: int
    mask: int = WORD_MASK


type _Value = int | Interval | _ArgumentWord | Term  # the content of a register or memory word


@dataclass
class FilterQuery:
    """The calls to evaluate. Evaluation adds each condition that it tests to the query."""

    arch: int | Interval
    number: int | Interval
    operands: tuple[int, ...] | None = None  # arguments and instruction pointer; None is symbolic
    tested_conditions: dict[ArgumentCondition, None] = field(default_factory=dict)  # ordered set

    def load_word(self, offset: int) -> _Value:
        """Return the word at `offset` in struct seccomp_data."""
        if offset < bpf.INSTRUCTION_POINTER_OFFSET:
            return self.number if offset == bpf.NUMBER_OFFSET else self.arch
        index = terms.INSTRUCTION_POINTER_INDEX
        if offset >= bpf.ARGUMENTS_OFFSET:
            index = (offset - bpf.ARGUMENTS_OFFSET) // 8
        little_endian = isinstance(self.arch, Interval) or is_little_endian(self.arch)
        shift = 32 if bool(offset % 8) == little_endian else 0
        if self.operands:
            return self.operands[index] >> shift & WORD_MASK
        return _ArgumentWord(index, shift)


def evaluate_filters(filters: bpf.FilterStack, query: FilterQuery) -> Term:
    """Return the kernel's decision for `query`. Decisions with the same effect are equal."""
    decisions = [_ProgramExecution(program, query).compute_decision() for program in filters]
    decision = reduce(_select_stricter, decisions) if decisions else int(SeccompAction.ALLOW)
    if is_constant(decision):
        return _normalize_constant_decision(decision)
    return _normalize_decision(decision)


def evaluate_syscall(filters: bpf.FilterStack, call: Syscall) -> int:
    query = FilterQuery(call.arch, call.number, (*call.args, call.instruction_pointer))
    return int(evaluate_filters(filters, query))


def _select_stricter(older: Term, newer: Term) -> Term:
    """The kernel orders actions as signed numbers, and the newer filter wins a tie."""
    is_older_stricter = make_comparison(
        older & ACTION_MASK ^ _SIGN_BIT, "<", newer & ACTION_MASK ^ _SIGN_BIT
    )
    return make_if(is_older_stricter, older, newer)


@cache
def _normalize_constant_decision(decision: int) -> int:
    return int(_normalize_decision(decision))


def _normalize_decision(decision: Term) -> Term:
    """Clamp the errno and clear unused data. An unknown action kills, as in the kernel."""
    action, data = decision & ACTION_MASK, decision & DATA_MASK
    clamped = make_if(
        make_comparison(data, ">", MAX_ERRNO), SeccompAction.ERRNO | MAX_ERRNO, decision
    )
    uses_data = terms.make_membership(action, (SeccompAction.TRAP, SeccompAction.TRACE))
    without_data = make_if(
        terms.make_membership(action, SeccompAction), action, int(SeccompAction.KILL_PROCESS)
    )
    return make_if(
        action == int(SeccompAction.ERRNO), clamped, make_if(uses_data, decision, without_data)
    )


@cache
def _build_word_term(word: _ArgumentWord) -> Term:
    return z3.Extract(word.shift + 31, word.shift, terms.OPERANDS[word.index]) & word.mask


def _to_term(value: _Value) -> Term:
    if isinstance(value, _ArgumentWord):
        return _build_word_term(value)
    return value.variable if isinstance(value, Interval) else value


def _apply_arithmetic(code: int, left: _Value, right: _Value) -> _Value:
    if code == bpf.AND and isinstance(left, _ArgumentWord) and isinstance(right, int):
        return _ArgumentWord(left.index, left.shift, left.mask & right) if left.mask & right else 0
    left, right = _to_term(left), _to_term(right)
    if code in _ARITHMETIC_OPERATORS:
        result = _ARITHMETIC_OPERATORS[code](left, right)
    elif code == bpf.LSH:
        result = left << (right & 31)
    elif is_constant(left) and is_constant(right):
        result = left >> (right & 31) if code == bpf.RSH else left // max(right, 1)
    else:
        left, right = terms.to_bit_vector(left), terms.to_bit_vector(right)
        result = z3.LShR(left, right & 31) if code == bpf.RSH else z3.UDiv(left, right)
    return result & WORD_MASK if is_constant(result) else result


def _merge_values(condition: Term, if_true: _Value, if_false: _Value) -> _Value:
    are_argument_words = type(if_true) is type(if_false) is _ArgumentWord
    if if_true is if_false or (are_argument_words and if_true == if_false):
        return if_true
    return make_if(condition, _to_term(if_true), _to_term(if_false))


class _ProgramExecution:
    """Symbolic execution of one program on one query.

    BPF jumps only forward, so paths are executed in address order. A `guard` is the condition
    under which a path is taken, and its `state` is the memory words followed by the registers.
    """

    def __init__(self, program: bpf.BpfProgram, query: FilterQuery) -> None:
        self._program = program
        self._query = query
        self._pending_addresses: list[int] = []  # a heap of the keys of _pending_paths
        self._pending_paths: dict[int, tuple[Term, list[_Value]]] = {}  # guard and state
        self._returns: list[tuple[Term, Term]] = []  # guard and return value

    def compute_decision(self) -> Term:
        self._execute_path(0, True, [0] * (_X + 1))
        while self._pending_addresses:
            address = heapq.heappop(self._pending_addresses)
            self._execute_path(address, *self._pending_paths.pop(address))
        _, decision = self._returns.pop()
        for guard, value in self._returns:
            decision = make_if(guard, value, decision)
        return decision

    def _enqueue_path(self, address: int, guard: Term, state: list[_Value]) -> None:
        """Queue a path at `address`, merging it with the one that is already pending there."""
        if address in self._pending_paths:
            other_guard, other_state = self._pending_paths[address]
            state = [_merge_values(guard, *pair) for pair in zip(state, other_state, strict=True)]
            guard = terms.make_or(other_guard, guard)
        else:
            heapq.heappush(self._pending_addresses, address)
        self._pending_paths[address] = (guard, list(state))

    def _execute_path(self, address: int, guard: Term, state: list[_Value]) -> None:
        """Execute from `address` until the path returns, forks, or reaches a pending path."""
        end_address = self._pending_addresses[0] if self._pending_addresses else len(self._program)
        while address < end_address:
            code, jt, jf, k = self._program[address]
            address += 1
            if code == bpf.JEQ and type(state[_A]) is int:  # fast path for most instructions
                address += jt if state[_A] == k else jf
            elif code in bpf.BRANCH_OPCODES:
                operand = state[_X] if code & bpf.SOURCE_X else k
                is_taken = self._evaluate_branch(code & ~bpf.SOURCE_X, state[_A], operand)
                if not is_constant(is_taken):
                    self._enqueue_path(address + jt, make_and(guard, is_taken), state)
                    self._enqueue_path(address + jf, make_and(guard, make_not(is_taken)), state)
                    return
                address += jt if is_taken else jf
            elif code == bpf.JA:
                address += k
            elif code in (bpf.RET_K, bpf.RET_A):
                self._returns.append((guard, k if code == bpf.RET_K else _to_term(state[_A])))
                return
            else:
                if code == bpf.DIV | bpf.SOURCE_X:  # division by zero makes the filter return 0
                    self._returns.append((make_and(guard, _to_term(state[_X]) == 0), 0))
                    guard = make_and(guard, _to_term(state[_X]) != 0)
                self._execute_data_instruction(code, k, state)
        self._enqueue_path(address, guard, state)

    def _execute_data_instruction(self, code: int, k: int, state: list[_Value]) -> None:
        if code == bpf.LD_ABS:
            state[_A] = self._query.load_word(k)
        elif code in bpf.ARITHMETIC_OPCODES:
            operand = state[_X] if code & bpf.SOURCE_X else k
            state[_A] = _apply_arithmetic(code & ~bpf.SOURCE_X, state[_A], operand)
        elif code == bpf.NEG:
            state[_A] = _apply_arithmetic(bpf.SUB, 0, state[_A])
        elif code in (bpf.LD_IMM, bpf.LDX_IMM):
            state[_A if code == bpf.LD_IMM else _X] = k
        elif code in (bpf.LD_LEN, bpf.LDX_LEN):
            state[_A if code == bpf.LD_LEN else _X] = bpf.DATA_BYTES
        else:
            destination, source = {
                bpf.LD_MEM: (_A, k),
                bpf.LDX_MEM: (_X, k),
                bpf.ST: (k, _A),
                bpf.STX: (k, _X),
                bpf.TAX: (_X, _A),
                bpf.TXA: (_A, _X),
            }[code]
            state[destination] = state[source]

    def _evaluate_branch(self, code: int, left: _Value, right: _Value) -> Term:
        if isinstance(right, int):
            if isinstance(left, _ArgumentWord):
                return self._evaluate_argument_branch(code, left, right)
            if isinstance(left, Interval):
                left = _narrow_interval(left, code, right)
        if code == bpf.JSET:
            return _to_term(left) & _to_term(right) != 0
        return make_comparison(_to_term(left), _COMPARISON_OPERATORS[code], _to_term(right))

    def _evaluate_argument_branch(self, code: int, word: _ArgumentWord, k: int) -> Term:
        if code == bpf.JSET:
            condition = ArgumentCondition(word.index, "!=", 0, (word.mask & k) << word.shift)
        else:
            condition = ArgumentCondition(
                word.index, _COMPARISON_OPERATORS[code], k << word.shift, word.mask << word.shift
            )
        self._query.tested_conditions[condition] = None
        return condition.to_term()


def _narrow_interval(interval: Interval, code: int, k: int) -> _Value:
    """Truncate `interval` until the branch `code k` has one outcome on it; return its first value.

    Return `interval` itself, which stays symbolic, if a bit test would need too many intervals.
    """
    if code == bpf.JSET:
        lowest_bit = k & -k
        if lowest_bit < (WORD_MASK + 1) // _MAX_JSET_INTERVALS:
            return interval
        interval.truncate_before((interval.first | lowest_bit - 1) + 1)
    else:
        interval.truncate_before(*{bpf.JEQ: (k, k + 1), bpf.JGT: (k + 1,), bpf.JGE: (k,)}[code])
    return interval.first
