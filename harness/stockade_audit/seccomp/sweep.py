"""Replays every system call number of each ABI against loaded filters, executing none of them."""

from collections import Counter
from collections.abc import Iterator

from stockade_audit.core.results import Sweep
from stockade_audit.seccomp import kernel
from stockade_audit.seccomp.abi import WORD_MASK, X32, X32_BIT, Abi, Syscall, get_host_abis
from stockade_audit.seccomp.actions import format_decision
from stockade_audit.seccomp.bpf import FilterStack
from stockade_audit.seccomp.difference import find_differences
from stockade_audit.seccomp.evaluator import evaluate_syscall
from stockade_audit.seccomp.runner_filters import normalize_loaded_filters
from stockade_audit.seccomp.terms import Solver, SolverTimeoutError

SWEPT_NUMBER_COUNT = 1024  # twice as many as any kernel assigns
_SOLVER_TIMEOUT_S = 120


def sweep_syscalls(
    loaded: FilterStack, expected: FilterStack | None, *, target: str, profile: str = ""
) -> tuple[Sweep, ...]:
    """Return one record for each host ABI. The sweep passes if none has mismatches.

    `loaded` comes from `read_loaded_filters`. `expected` comes from `export_filters`, or is None
    for a sandbox that declares no policy, whose results are then only counted.

    The kernel replays each number with all arguments 0. The solver covers every other argument,
    number and architecture. Raise ProbeError if the replay fails.
    """
    solver_mismatches = [] if expected is None else list(_find_solver_mismatches(loaded, expected))
    records = []
    for abi in get_host_abis():
        calls = [Syscall(abi.arch, number) for number in _list_swept_numbers(abi)]
        results = dict(zip(calls, kernel.replay_syscalls(loaded, calls), strict=True))
        mismatches: dict[str, str] = {}
        if expected is not None:
            # The runner's supervisor ends the run on a notification.
            results |= {call: "kill" for call, result in results.items() if result == "notify"}
            mismatches |= _find_replay_mismatches(abi, results, expected)
        mismatches |= {name: text for other, name, text in solver_mismatches if other == abi}
        counts = Counter(result.split()[0] for result in results.values())
        records.append(
            Sweep(
                target=target,
                profile=profile,
                abi=abi.name,
                calls=len(calls) - counts[kernel.EXEMPT] - counts[kernel.UNAVAILABLE],
                allowed=counts["allow"],
                refused=counts["errno"],
                killed=counts["kill"] + counts["trap"],
                exempt=tuple(
                    _get_syscall_name(abi, call.number)
                    for call, result in results.items()
                    if result == kernel.EXEMPT
                ),
                mismatches=tuple(f"{name}: {text}" for name, text in mismatches.items()),
            )
        )
    return tuple(records)


def _list_swept_numbers(abi: Abi) -> list[int]:
    first = X32_BIT if abi == X32 else 0
    # These detect a filter that treats the number as signed, or truncates it.
    boundaries = [first + X32_BIT - 1, first + 2 * X32_BIT, first + 3 * X32_BIT - 1]
    return [
        *range(first, first + SWEPT_NUMBER_COUNT),
        *(number & WORD_MASK for number in boundaries),
    ]


def _get_syscall_name(abi: Abi, number: int) -> str:
    return abi.syscall_names.get(number, f"number {number}")


def _format_mismatch(actual: str, expected: str) -> str:
    return f"the loaded filter returns {actual}, the profile specifies {expected}"


def _find_replay_mismatches(
    abi: Abi, results: dict[Syscall, str], expected: FilterStack
) -> Iterator[tuple[str, str]]:
    """Yield a system call name and a message for each of `results` that `expected` contradicts."""
    for call, result in results.items():
        if result not in kernel.NOT_ISSUED:
            expected_result = kernel.predict_replay_result(evaluate_syscall(expected, call))
            if result != expected_result:
                yield _get_syscall_name(abi, call.number), _format_mismatch(result, expected_result)


def _find_solver_mismatches(
    loaded: FilterStack, expected: FilterStack
) -> Iterator[tuple[Abi, str, str]]:
    """Yield the ABI to report under, a subject and a message for each difference."""
    abis = get_host_abis()
    solver = Solver(_SOLVER_TIMEOUT_S)
    try:
        for difference in find_differences(expected, normalize_loaded_filters(loaded), solver):
            mismatch = _format_mismatch(
                format_decision(difference.new_decision), format_decision(difference.old_decision)
            )
            message = f"{mismatch}, for {difference.condition}"
            if (abi := difference.abi) is not None and abi in abis:
                yield abi, _get_syscall_name(abi, difference.witness.number), message
            else:
                yield abis[0], "foreign architectures", message
    except SolverTimeoutError:
        yield abis[0], "arguments", f"the solver timed out after {_SOLVER_TIMEOUT_S} s"
