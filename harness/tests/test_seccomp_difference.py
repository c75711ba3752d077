"""Checks that the filter comparison is exact, on random pairs, against the real kernel."""

import json
import random
from dataclasses import replace

import pytest
import z3
from seccomp_samples import (
    ERRNO_EPERM,
    NATIVE_ABI,
    make_filter,
    make_load,
    make_low_word_branch,
    make_random_instruction,
    make_random_program,
    make_random_syscall,
    make_return,
)

from stockade_audit.commands.review import oci_format
from stockade_audit.commands.review.oci_profile import OciProfile
from stockade_audit.seccomp import bpf, kernel, terms
from stockade_audit.seccomp.abi import ABIS, WORD_MASK, Syscall, find_abi, get_host_abis
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.bpf import Instruction
from stockade_audit.seccomp.difference import ChangeDirection, find_differences
from stockade_audit.seccomp.evaluator import FilterQuery, evaluate_filters, evaluate_syscall
from stockade_audit.seccomp.formula_text import ANY_ARGUMENTS
from stockade_audit.seccomp.regions import partition_syscalls
from stockade_audit.seccomp.terms import Solver, SolverTimeoutError

SYSCALL_NAMES = ("read", "ioctl", "personality", "mmap")
ARGUMENT_VALUES = (0, 1, 2, 7, 8, 0x80, WORD_MASK, 1 << 32, (1 << 32) + 7, (1 << 64) - 1)
ACTIONS = ("ALLOW", "ALLOW", "LOG", "ERRNO", "KILL_PROCESS", "TRAP")
REPLAY_RESULT_RANKS = {"kill": 0, "trap": 1, "errno": 2, "allow": 3}


def make_random_rule(rng, name):
    operators = ("EQ", "NE", "LT", "LE", "GT", "GE", "MASKED_EQ")
    args = [
        {
            "index": index,
            "op": f"SCMP_CMP_{rng.choice(operators)}",
            "value": rng.choice(ARGUMENT_VALUES),
            "valueTwo": rng.choice(ARGUMENT_VALUES),
        }
        for index in rng.sample((0, 1, 5), rng.randrange(3))
    ]
    action = f"SCMP_ACT_{rng.choice(ACTIONS)}"
    return {"names": [name], "action": action, "errnoRet": rng.choice((1, 13)), "args": args}


def compile_oci_rules(rules, default):
    architectures = [f"SCMP_ARCH_{abi.oci_name}" for abi in get_host_abis()]
    text = json.dumps({"defaultAction": default, "architectures": architectures, "syscalls": rules})
    profile = OciProfile(
        "random", None, text, oci_format.parse_oci_document(text, "random"), frozenset()
    )
    return profile.compile_policy(NATIVE_ABI).filters


def make_random_oci_syscall(rng):
    abi = rng.choice(get_host_abis())
    args = (
        max(0, min(rng.choice(ARGUMENT_VALUES) + rng.choice((-1, 0, 0, 1)), ARGUMENT_VALUES[-1]))
        for _ in range(6)
    )
    return Syscall(
        abi.arch, abi.syscall_numbers[rng.choice((*SYSCALL_NAMES, "write"))], tuple(args)
    )


def evaluate_condition_text(text, call):
    """Evaluate `text` as a Python expression, independently of the code that generated it."""
    names = {f"arg{index}": value for index, value in enumerate(call.args)}
    names |= {"low32": lambda value: value & WORD_MASK, "high32": lambda value: value >> 32}
    return text == ANY_ARGUMENTS or eval(text.replace(", or", " or"), names)


def replay_under_both(old, new, calls):
    results = zip(
        calls, kernel.replay_syscalls(old, calls), kernel.replay_syscalls(new, calls), strict=True
    )
    return [row for row in results if row[1] not in kernel.NOT_ISSUED]


def predict_results(difference):
    decisions = (difference.old_decision, difference.new_decision)
    return tuple(map(kernel.predict_replay_result, decisions))


def check_witnesses(old, new, differences):
    differences_by_witness = {difference.witness: difference for difference in differences}
    results = replay_under_both(old, new, list(differences_by_witness))
    for call, old_result, new_result in results:
        difference = differences_by_witness[call]
        assert (old_result, new_result) == predict_results(difference)
        if difference.direction is not ChangeDirection.UNDECIDED:
            rank_delta = (
                REPLAY_RESULT_RANKS[new_result.split()[0]]
                - REPLAY_RESULT_RANKS[old_result.split()[0]]
            )
            assert (rank_delta > 0) == (difference.direction is ChangeDirection.WIDENED)
            assert (rank_delta < 0) == (difference.direction is ChangeDirection.NARROWED)
    return len(results)


def select_differences(differences, call):
    return [
        difference
        for difference in differences
        if difference.abi == find_abi(call.arch, call.number)
        and any(call.number in numbers for numbers in difference.number_ranges)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_differences_of_random_oci_profiles_agree_with_kernel(seed):
    rng = random.Random(seed)
    witness_count = unchanged_count = changed_count = 0
    for _ in range(6):
        default = f"SCMP_ACT_{rng.choice(ACTIONS[2:4])}"
        old_rules = [make_random_rule(rng, name) for name in SYSCALL_NAMES]
        new_rules = [
            make_random_rule(rng, rule["names"][0]) if rng.random() < 0.5 else rule
            for rule in old_rules
        ]
        old = compile_oci_rules(old_rules, default)
        new = compile_oci_rules(rng.sample(new_rules, len(new_rules)), default)
        differences = list(find_differences(old, new, Solver(120)))
        witness_count += check_witnesses(old, new, differences)
        calls = [make_random_oci_syscall(rng) for _ in range(150)]
        for call, old_result, new_result in replay_under_both(old, new, calls):
            candidates = select_differences(differences, call)
            if any("others" in difference.condition for difference in candidates):
                continue
            matching = [
                difference
                for difference in candidates
                if evaluate_condition_text(difference.condition, call)
            ]
            assert len(matching) <= 1
            if matching:
                assert (old_result, new_result) == predict_results(matching[0])
            else:
                assert old_result == new_result, (old_rules, new_rules, call)
            changed_count += bool(matching)
            unchanged_count += not matching
    assert min(witness_count, changed_count) > 10 and unchanged_count > 300


def test_differences_of_random_filters_are_complete():
    rng = random.Random(1)
    numbers = range(4)
    witness_count = unchanged_count = 0
    for _ in range(25):
        # Only the first few calls reach the random part, which keeps the solver's work small.
        prologue = (
            *make_filter({})[:-1],
            Instruction(bpf.JGE, 0, 1, len(numbers)),
            make_return(ERRNO_EPERM),
        )
        body = list(make_random_program(rng))
        old = ((*prologue, *body),)
        index = rng.randrange(2, 10)
        body[index] = make_random_instruction(rng, len(body) - index - 1)
        new = ((*prologue, *body),)
        differences = list(find_differences(old, new, Solver(120)))
        witness_count += check_witnesses(old, new, differences)
        calls = [
            replace(make_random_syscall(rng, numbers), arch=NATIVE_ABI.arch) for _ in range(30)
        ]
        for call, old_result, new_result in replay_under_both(old, new, calls):
            is_reported = bool(select_differences(differences, call))
            assert old_result == new_result or is_reported, (old, new, call)
            unchanged_count += old_result == new_result
    assert witness_count > 10 and unchanged_count > 300


def test_symbolic_evaluation_agrees_with_concrete_evaluation():
    rng = random.Random(2)
    symbolic_count = 0
    for _ in range(300):
        filters = tuple(make_random_program(rng) for _ in range(rng.choice((1, 2))))
        call = make_random_syscall(rng)
        term = terms.to_bit_vector(evaluate_filters(filters, FilterQuery(call.arch, call.number)))
        values = [
            (operand, z3.BitVecVal(arg, 64))
            for operand, arg in zip(terms.OPERANDS, call.args, strict=False)
        ]
        decision = z3.simplify(z3.substitute(term, *values)).as_long()
        assert decision == evaluate_syscall(filters, call)
        symbolic_count += not z3.is_bv_value(term)
    assert symbolic_count > 30


def test_regions_cover_every_architecture_and_number_once():
    program = (
        make_load(bpf.ARCH_OFFSET),
        Instruction(bpf.JGT, 0, 1, 77),
        make_return(ERRNO_EPERM),
        *make_filter({"read": ERRNO_EPERM}),
    )
    regions = list(partition_syscalls([(program,)], Solver(60)))
    assert sum(len(region.arches) * len(region.numbers) for region in regions) == 1 << 64


@pytest.mark.parametrize(
    ("branch", "matches"),
    [
        ([Instruction(bpf.JEQ, 0, 1, 0x12345678)], lambda n: n == 0x12345678),
        ([Instruction(bpf.JGT, 0, 1, WORD_MASK - 1)], lambda n: n == WORD_MASK),
        ([Instruction(bpf.JSET, 0, 1, 1 << 31)], lambda n: n >> 31),
        ([Instruction(bpf.JSET, 0, 1, 1 << 20)], lambda n: n & 1 << 20),
        ([Instruction(bpf.XOR, k=5), Instruction(bpf.JEQ, 0, 1, 9000)], lambda n: n == 9005),
    ],
)
def test_finds_difference_in_unassigned_numbers(branch, matches):
    old = make_filter({}, ERRNO_EPERM)
    new = (*old[:-1], *branch, make_return(SeccompAction.ALLOW), old[-1])
    differences = list(find_differences((old,), (new,), Solver(60)))
    assert differences
    assert all(difference.direction is ChangeDirection.WIDENED for difference in differences)
    assert all(matches(difference.witness.number) for difference in differences)


@pytest.mark.parametrize("arch", [0x1234, ABIS[-1].arch, WORD_MASK])
def test_finds_difference_on_any_architecture(arch):
    old = make_filter({}, ERRNO_EPERM)
    new = (
        make_load(bpf.ARCH_OFFSET),
        Instruction(bpf.JEQ, 0, 1, arch),
        make_return(SeccompAction.ALLOW),
        *old,
    )
    differences = find_differences((old,), (new,), Solver(60))
    assert {difference.witness.arch for difference in differences} == {arch}


def test_compares_filter_with_exponentially_many_paths():
    count_bits = [Instruction(bpf.LD_IMM), Instruction(bpf.ST)]
    for bit in range(32):
        add_one = [Instruction(bpf.LD_MEM), Instruction(bpf.ADD, k=1), Instruction(bpf.ST)]
        count_bits += [
            make_load(bpf.ARGUMENTS_OFFSET),
            Instruction(bpf.JSET, 0, 3, 1 << bit),
            *add_one,
        ]
    epilogue = [
        Instruction(bpf.JEQ, 0, 1, 32),
        make_return(SeccompAction.ALLOW),
        make_return(ERRNO_EPERM),
    ]
    counting_filter = make_filter({"read": [*count_bits, Instruction(bpf.LD_MEM), *epilogue]})
    comparing_filter = make_filter(
        {"read": make_low_word_branch(0, WORD_MASK, SeccompAction.ALLOW, ERRNO_EPERM)}
    )
    assert not list(find_differences((comparing_filter,), (counting_filter,), Solver(120)))


def test_raises_when_solver_deadline_expires():
    with pytest.raises(SolverTimeoutError):
        list(find_differences((make_filter({}),), (make_filter({}),), Solver(0)))
