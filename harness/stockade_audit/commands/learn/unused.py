"""Finds the calls and rules of a profile that a traced workload did not use."""

from collections import defaultdict
from collections.abc import Iterator

from stockade_audit.commands.learn.trace import Trace
from stockade_audit.seccomp.abi import get_native_abi
from stockade_audit.seccomp.policy import SeccompPolicy, SeccompRule
from stockade_audit.seccomp.terms import format_conjunction

# Whether a program makes these depends on timing, load or input size, so --strict keeps them.
_NONDETERMINISTIC_CALLS = """
    exit exit_group rt_sigreturn restart_syscall futex sched_yield brk mmap munmap mremap mprotect
    madvise clock_gettime clock_getres gettimeofday time getcpu
"""


def find_unused_calls(policy: SeccompPolicy, trace: Trace) -> list[str]:
    """Return the names of the calls that --strict kills."""
    allowed_names = {rule.name for rule in _get_allowing_rules(policy)}
    used_names = {*trace.group_calls_by_name(), *_NONDETERMINISTIC_CALLS.split()}
    return sorted(allowed_names - used_names)


def describe_unused_rules(policy: SeccompPolicy, trace: Trace) -> Iterator[str]:
    """Yield one line for each entry of the profile that allows a call that is not in `trace`."""
    used_rules: set[SeccompRule] = set()
    for name, calls in trace.group_calls_by_name().items():
        for call in calls:
            matching_rules = [rule for rule in policy.get_rules(name) if rule.matches_call(call)]
            # In a Stockade profile, only the first matching rule applies.
            used_rules.update(matching_rules[:1] if policy.settings else matching_rules)
    rules_by_entry: dict[tuple[str | None, object], list[SeccompRule]] = defaultdict(list)
    for rule in _get_allowing_rules(policy):
        rules_by_entry[rule.location.file, rule.location.label or rule.location.line].append(rule)
    for rules in rules_by_entry.values():
        if unused := dict.fromkeys(_format_rule(rule) for rule in rules if rule not in used_rules):
            usage = "partly used" if used_rules.intersection(rules) else "never used"
            yield f"{rules[0].location}: {usage}: {', '.join(unused)}"


def _get_allowing_rules(policy: SeccompPolicy) -> list[SeccompRule]:
    native_names = get_native_abi().syscall_numbers
    return [rule for rule in policy.rules if rule.is_allowing and rule.name in native_names]


def _format_rule(rule: SeccompRule) -> str:
    return rule.name + (f" [{format_conjunction(rule.conditions)}]" if rule.conditions else "")
