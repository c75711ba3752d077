"""The probe, the evaluator and the sweep, against the real kernel."""

import ctypes
import os
import random
import signal
import struct
import subprocess
import sys

import pytest
from seccomp_samples import (
    ERRNO_ENOSYS,
    ERRNO_EPERM,
    NATIVE_ABI,
    make_filter,
    make_load,
    make_low_word_branch,
    make_random_program,
    make_random_syscall,
    make_return,
    make_syscall,
    requires_x86_64,
)

from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp import bpf, kernel
from stockade_audit.seccomp.abi import I386, X86_64, Syscall
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.bpf import Instruction
from stockade_audit.seccomp.evaluator import evaluate_syscall
from stockade_audit.seccomp.sweep import SWEPT_NUMBER_COUNT, sweep_syscalls

ALLOW_ALL = (make_return(SeccompAction.ALLOW),)


def test_replay_reports_each_action():
    decisions = {
        "getpid": (SeccompAction.ALLOW, "allow"),
        "getuid": (SeccompAction.KILL_PROCESS, "kill"),
        "getgid": (SeccompAction.KILL_THREAD, "kill"),
        "gettid": (SeccompAction.TRAP, "trap"),
        "read": (ERRNO_EPERM, "errno EPERM"),
        "write": (ERRNO_ENOSYS, "errno ENOSYS"),
        "close": (SeccompAction.ERRNO, "errno 0"),
        "dup": (SeccompAction.NOTIFY, "notify"),
        "sync": (SeccompAction.TRACE | 7, "trace"),
        "brk": (SeccompAction.LOG, "allow"),
        "acct": (0x1234_0000, "kill"),
    }
    program = make_filter({name: decision for name, (decision, _) in decisions.items()})
    results = kernel.replay_syscalls((program,), [make_syscall(name) for name in decisions])
    assert results == [expected for _, expected in decisions.values()]
    assert results == [
        kernel.predict_replay_result(evaluate_syscall((program,), make_syscall(name)))
        for name in decisions
    ]


def test_replay_does_not_execute_allowed_calls():
    """If any of these calls executed, the probe would exit or lose its standard output."""
    calls = [
        make_syscall("exit_group", 7),
        make_syscall("exit", 7),
        make_syscall("close", 1),
        make_syscall("getpid"),
    ]
    if NATIVE_ABI == X86_64:
        calls += [
            Syscall(I386.arch, I386.syscall_numbers[name], (1,) * 6) for name in ("exit", "close")
        ]
    results = kernel.replay_syscalls((ALLOW_ALL,), calls)
    assert results[:4] == ["allow"] * 4
    assert set(results[4:]) <= {"allow", kernel.UNAVAILABLE}


@requires_x86_64
def test_replay_does_not_issue_exempt_calls():
    assert (
        kernel.replay_syscalls((ALLOW_ALL,), [make_syscall("uretprobe"), make_syscall("uprobe")])
        == [kernel.EXEMPT] * 2
    )


def test_replay_reports_foreign_architecture_as_unavailable():
    assert kernel.replay_syscalls((ALLOW_ALL,), [Syscall(0x16, 1)]) == [kernel.UNAVAILABLE]


def test_replay_raises_on_invalid_filter():
    with pytest.raises(kernel.ProbeError, match="refused the filter"):
        kernel.replay_syscalls(((make_load(0),),), [make_syscall("getpid")])


@pytest.mark.parametrize("seed", range(4))
def test_evaluator_agrees_with_kernel(seed):
    rng = random.Random(seed)
    result_kinds = set()
    for _ in range(25):
        filters = tuple(make_random_program(rng) for _ in range(rng.choice((1, 1, 2))))
        calls = [make_random_syscall(rng) for _ in range(20)]
        for syscall, result in zip(calls, kernel.replay_syscalls(filters, calls), strict=True):
            if result not in kernel.NOT_ISSUED:
                assert kernel.predict_replay_result(evaluate_syscall(filters, syscall)) == result, (
                    filters,
                    syscall,
                )
                result_kinds.add(result.split()[0])
    assert result_kinds >= {"allow", "errno", "kill"}


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ([make_load(0)], "past the end"),
        ([Instruction(bpf.JEQ, 0, 5), *ALLOW_ALL], "past the end"),
        ([make_load(64), *ALLOW_ALL], "not an aligned word"),
        ([make_load(2), *ALLOW_ALL], "not an aligned word"),
        ([Instruction(0x94, k=3), *ALLOW_ALL], "opcode 0x94"),
        ([Instruction(bpf.DIV), *ALLOW_ALL], "by zero"),
        ([Instruction(bpf.LSH, k=32), *ALLOW_ALL], "shifts"),
        ([Instruction(bpf.ST, k=16), *ALLOW_ALL], "memory word 16"),
        (
            [Instruction(bpf.JEQ, 1), Instruction(bpf.ST), Instruction(bpf.LD_MEM), *ALLOW_ALL],
            "before it is written",
        ),
    ],
)
def test_decoder_and_kernel_reject_invalid_program(program, message):
    with pytest.raises(UsageError, match=message):
        bpf.decode_program(bpf.encode_program(program), "sample")
    with pytest.raises(kernel.ProbeError):
        kernel.replay_syscalls((tuple(program),), [])


def load_filters(filters):
    libc = ctypes.CDLL(None)
    for program in filters:
        code = ctypes.create_string_buffer(bpf.encode_program(program))
        header = struct.pack("HP", len(program), ctypes.addressof(code))
        assert libc.prctl(22, 2, header, 0, 0) == 0  # PR_SET_SECCOMP, SECCOMP_MODE_FILTER


@pytest.mark.skipif(os.geteuid() != 0, reason="reading filters requires root")
@pytest.mark.parametrize("filter_count", [0, 1, 2])
def test_reads_loaded_filters_oldest_first_and_resumes_process(filter_count):
    filters = (
        make_filter({"sync": ERRNO_EPERM}, SeccompAction.ALLOW),
        make_filter({"acct": ERRNO_ENOSYS}, SeccompAction.ALLOW),
    )[:filter_count]
    with subprocess.Popen(
        ["cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: load_filters(filters),
    ) as process:
        assert kernel.read_loaded_filters(process.pid) == filters
        assert process.communicate(b"alive")[0] == b"alive"


def test_reading_filters_of_exited_process_raises():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        process.send_signal(signal.SIGKILL)
    with pytest.raises(kernel.ProbeError, match="cannot attach"):
        kernel.read_loaded_filters(process.pid)


SAMPLE_DECISIONS = {
    "read": SeccompAction.ALLOW,
    "write": SeccompAction.ALLOW,
    "socket": ERRNO_EPERM,
}


def make_loaded_filters(decisions):
    """Build the filter as the runner loads it, with each kill replaced by a notification."""
    return_kill, return_notify = (
        make_return(SeccompAction.KILL_PROCESS),
        make_return(SeccompAction.NOTIFY),
    )
    return (
        tuple(
            return_notify if instruction == return_kill else instruction
            for instruction in make_filter(decisions)
        ),
    )


def test_sweep_counts_every_number():
    native, *others = sweep_syscalls(
        make_loaded_filters(SAMPLE_DECISIONS), (make_filter(SAMPLE_DECISIONS),), target="t"
    )
    assert (native.allowed, native.refused, native.mismatches) == (2, 1, ())
    assert native.calls + len(native.exempt) > SWEPT_NUMBER_COUNT
    assert native.killed == native.calls - 3
    assert native.exempt == (("uretprobe", "uprobe") if NATIVE_ABI == X86_64 else ())
    assert all(other.killed == other.calls and not other.mismatches for other in others)


@pytest.mark.parametrize(
    ("ptrace_decision", "condition"),
    [
        (SeccompAction.ALLOW, "for any arguments"),
        (
            make_low_word_branch(1, 77, SeccompAction.ALLOW, SeccompAction.KILL_PROCESS),
            "for low32(arg1) == 0x4d",
        ),
    ],
)
def test_sweep_reports_extra_allowed_call(ptrace_decision, condition):
    native, *_ = sweep_syscalls(
        make_loaded_filters({**SAMPLE_DECISIONS, "ptrace": ptrace_decision}),
        (make_filter(SAMPLE_DECISIONS),),
        target="t",
    )
    assert native.mismatches == (
        f"ptrace: the loaded filter returns allow, the profile specifies kill-process, {condition}",
    )


def test_sweep_reports_mismatches_without_filter():
    assert all(
        record.mismatches
        for record in sweep_syscalls((), (make_filter(SAMPLE_DECISIONS),), target="t")
    )
