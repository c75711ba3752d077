"""Builders for small and random valid filters, and a driver for the review command."""

import errno
import json

import pytest

from stockade_audit import cli
from stockade_audit.seccomp import bpf
from stockade_audit.seccomp.abi import WORD_MASK, X86_64, Syscall, get_host_abis, get_native_abi
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.bpf import Instruction

NATIVE_ABI = get_native_abi()
ERRNO_EPERM = SeccompAction.ERRNO | errno.EPERM
ERRNO_ENOSYS = SeccompAction.ERRNO | errno.ENOSYS

requires_x86_64 = pytest.mark.skipif(NATIVE_ABI != X86_64, reason="x86-64 only")


def make_syscall(name, *args):
    return Syscall(NATIVE_ABI.arch, NATIVE_ABI.syscall_numbers[name], (*args, 0, 0, 0, 0, 0, 0)[:6])


def make_load(offset):
    return Instruction(bpf.LD_ABS, k=offset)


def make_return(decision):
    return Instruction(bpf.RET_K, k=int(decision))


def make_filter(decisions, default=SeccompAction.KILL_PROCESS, check_arch=True):
    """Build a filter from `decisions`, which maps a call name to a decision or instructions."""
    program = [
        make_load(bpf.ARCH_OFFSET),
        Instruction(bpf.JEQ, 1, 0, NATIVE_ABI.arch),
        make_return(SeccompAction.KILL_PROCESS),
    ]
    program = [*(program if check_arch else []), make_load(bpf.NUMBER_OFFSET)]
    for name, decision in decisions.items():
        body = decision if isinstance(decision, list) else [make_return(decision)]
        program += [Instruction(bpf.JEQ, 0, len(body), NATIVE_ABI.syscall_numbers[name]), *body]
    return (*program, make_return(default))


def make_low_word_branch(index, value, if_equal, if_not_equal):
    comparison = Instruction(bpf.JEQ, 0, 1, value)
    return [
        make_load(bpf.ARGUMENTS_OFFSET + 8 * index),
        comparison,
        make_return(if_equal),
        make_return(if_not_equal),
    ]


SAMPLE_WORDS = (0, 1, 2, 3, 5, 8, 31, 32, 33, 0x80, 0x10000, 0x4000_0000, 0x8000_0000, WORD_MASK)
SAMPLE_DECISIONS = (
    *SeccompAction,
    SeccompAction.ALLOW,
    SeccompAction.ALLOW,
    ERRNO_EPERM,
    ERRNO_ENOSYS,
    SeccompAction.ERRNO | 5000,
)


def make_random_instruction(rng, remaining_count):
    """Return a valid instruction, given that `remaining_count` instructions follow it."""
    random_fraction = rng.random()
    if random_fraction < 0.25:
        return make_load(
            rng.choice(
                (bpf.NUMBER_OFFSET, bpf.NUMBER_OFFSET, bpf.ARCH_OFFSET, 16, 20, 24, 32, 56, 60)
            )
        )
    if random_fraction < 0.55:
        k = rng.choice((*SAMPLE_WORDS, *(abi.arch for abi in get_host_abis())))
        jumps = (rng.randrange(min(remaining_count, 6)) for _ in range(2))
        return Instruction(rng.choice(sorted(bpf.BRANCH_OPCODES)), *jumps, k)
    if random_fraction < 0.7:
        return Instruction(
            rng.choice([*sorted(bpf.ARITHMETIC_OPCODES), bpf.NEG]), k=rng.choice((1, 3, 31))
        )
    if random_fraction < 0.87:
        move_opcodes = (bpf.TAX, bpf.TXA, bpf.ST, bpf.STX, bpf.LD_MEM, bpf.LDX_MEM, bpf.LD_LEN)
        code = rng.choice((*move_opcodes, bpf.LDX_LEN, bpf.LD_IMM, bpf.LDX_IMM, bpf.JA))
        return Instruction(
            code, k=rng.choice(SAMPLE_WORDS) if code in (bpf.LD_IMM, bpf.LDX_IMM) else 0
        )
    return make_return(rng.choice(SAMPLE_DECISIONS))


def make_random_program(rng, length=16):
    body = [make_random_instruction(rng, length - index + 1) for index in range(length)]
    computed_errno = [Instruction(bpf.AND, k=3), Instruction(bpf.OR, k=int(SeccompAction.ERRNO))]
    epilogue = [make_return(rng.choice(SAMPLE_DECISIONS)), *computed_errno, Instruction(bpf.RET_A)]
    return (Instruction(bpf.ST), make_load(bpf.NUMBER_OFFSET), *body, *epilogue)


def make_random_syscall(rng, numbers=(0, 1, 2, 3, 5, 8, 31, 32, 33, 600, 0x4000_0001, 0x8000_0000)):
    args = tuple(
        rng.choice(SAMPLE_WORDS) | rng.choice((0, 0, *SAMPLE_WORDS)) << 32 for _ in range(6)
    )
    return Syscall(rng.choice(get_host_abis()).arch, rng.choice(numbers), args)


class ReviewDriver:
    """Runs `review` on profiles given as a name, a path, OCI data, a filter or YAML text."""

    def __init__(self, directory):
        self.directory = directory

    def __call__(self, new, old=None, *options):
        against = [] if old is None else ["--against", self._save_profile("old", old)]
        status = cli.main(
            ["review", self._save_profile("new", new), *against, "--out", "out", *options]
        )
        report_path = self.directory / "out" / "review.json"
        return status, json.loads(report_path.read_text()) if status != 2 else None

    def _save_profile(self, stem, profile):
        if isinstance(profile, dict):
            profile = json.dumps(profile, indent=1).encode()
        if isinstance(profile, bytes):
            name, data = f"{stem}.json", profile
        elif isinstance(profile, tuple):
            name, data = f"{stem}.bpf", bpf.encode_program(profile)
        elif "\n" in str(profile):
            name, data = f"{stem}.yaml", profile.encode()
        else:
            return str(profile)
        (self.directory / name).write_bytes(data)
        return name
