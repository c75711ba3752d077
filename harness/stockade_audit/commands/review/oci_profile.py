"""Selects a container profile's rules for one host and capability set, as container engines do."""

import errno
import re
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cached_property

from stockade_audit.commands.review import libseccomp
from stockade_audit.commands.review.oci_format import (
    OciArgument,
    OciDocument,
    OciEntry,
    OciSelector,
)
from stockade_audit.core.errors import UsageError
from stockade_audit.isolation.linux import is_kernel_at_least
from stockade_audit.seccomp.abi import ABIS, Abi
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.policy import RuleLocation, SeccompPolicy, SeccompRule
from stockade_audit.seccomp.terms import ArgumentCondition, Operator

MAX_RULES = 20_000
_OPERATORS: dict[str, Operator] = {
    "NE": "!=", "LT": "<", "LE": "<=", "EQ": "==", "GE": ">=", "GT": ">",
}  # fmt: skip
_CAPABILITIES = """
    CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
    NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO
    SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME
    SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG
    WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE
"""


def parse_capabilities(options: list[str]) -> frozenset[str]:
    """Parse the values of --cap, such as `CAP_SYS_ADMIN`, `sys_admin,net_raw` or `all`."""
    valid_names = set(_CAPABILITIES.split())
    names = {
        name.strip().upper().removeprefix("CAP_")
        for option in options
        for name in option.split(",")
    }
    if unknown_names := sorted(names - valid_names - {"ALL"}):
        raise UsageError(f"--cap: unknown capability {unknown_names[0]!r}; see capabilities(7)")
    return frozenset(f"CAP_{name}" for name in (valid_names if "ALL" in names else names))


@dataclass(frozen=True)
class OciProfile:
    """A parsed container profile. A `host` parameter is the native ABI of the container's host."""

    name: str
    file: str | None
    text: str  # the JSON source, for line numbers
    document: OciDocument
    caps: frozenset[str]

    def compile_policy(self, host: Abi) -> SeccompPolicy:
        document = self.document
        default_decision = self._parse_decision(
            document.default_action, document.default_errno_ret, document.default_errno
        )
        rules = self.select_rules(host)
        program = libseccomp.compile_rules(self.name, default_decision, self.get_abis(host), rules)
        return SeccompPolicy(
            name=self.name,
            format="oci",
            file=self.file,
            filters=(program,),
            rules=rules,
            supervisor=f"{document.listener_path} {document.listener_metadata}".strip(),
        )

    def get_abis(self, host: Abi) -> tuple[Abi, ...]:
        """Return the ABIs that the filter supports on `host`, `host` first."""
        abis = [self._parse_abi(name) for name in self.document.architectures]
        for family in self.document.arch_map:
            members = list(map(self._parse_abi, (family.architecture, *family.sub_architectures)))
            if members[0] == host and not abis:
                abis = members
        return tuple(dict.fromkeys([host, *abis]))

    def has_reference_to(self, host: Abi) -> bool:
        """Return whether "archMap", "includes" or "excludes" names `host`."""
        if any(self._parse_abi(family.architecture) == host for family in self.document.arch_map):
            return True
        return any(
            _is_host_listed(host, entry.includes) or _is_host_listed(host, entry.excludes)
            for entry in self.document.syscalls
        )

    def select_rules(self, host: Abi) -> tuple[SeccompRule, ...]:
        return tuple(rule for entry, rule in self.all_rules if self._is_applicable(entry, host))

    @cached_property
    def all_rules(self) -> list[tuple[OciEntry, SeccompRule]]:
        """Every rule with the entry that defines it, regardless of host and capabilities."""
        entries = self.document.syscalls
        rule_count = sum(max(len(entry.names), 1) * max(len(entry.args), 1) for entry in entries)
        if rule_count > MAX_RULES:
            raise UsageError(
                f"{self.name} has {rule_count:,} rules and conditions; the limit is {MAX_RULES:,}"
            )
        line_numbers = _index_string_values(self.text)
        rules = []
        for index, entry in enumerate(entries):
            decision = self._parse_decision(entry.action, entry.errno_ret, entry.errno)
            for name in entry.names or (entry.name,):
                line = line_numbers[name].popleft() if line_numbers[name] else None
                location = RuleLocation(label=f"syscalls[{index}]", file=self.file, line=line)
                rules += [
                    (entry, SeccompRule(name, decision, conditions, location))
                    for conditions in _group_conditions(entry)
                ]
        return rules

    def _is_applicable(self, entry: OciEntry, host: Abi) -> bool:
        includes, excludes = entry.includes, entry.excludes
        return (
            (not includes.arches or _is_host_listed(host, includes))
            and self.caps.issuperset(includes.caps)
            and (not includes.min_kernel or is_kernel_at_least(includes.min_kernel))
            and not _is_host_listed(host, excludes)
            and self.caps.isdisjoint(excludes.caps)
            and not (excludes.min_kernel and is_kernel_at_least(excludes.min_kernel))
        )

    def _parse_abi(self, name: str) -> Abi:
        for abi in ABIS:
            if name == f"SCMP_ARCH_{abi.oci_name}":
                return abi
        raise UsageError(
            f"{self.name}: unknown architecture {name!r}; expected one like SCMP_ARCH_X86_64"
        )

    def _parse_decision(self, action_name: str, errno_ret: int | None, errno_text: str) -> int:
        suffix = action_name.removeprefix("SCMP_ACT_")
        action = SeccompAction["KILL_THREAD" if suffix == "KILL" else suffix]
        if action not in (SeccompAction.ERRNO, SeccompAction.TRACE):
            return int(action)
        if not errno_text:
            return action | (errno.EPERM if errno_ret is None else errno_ret)
        is_numeric = re.fullmatch("[0-9]{1,3}", errno_text)
        errno_value = int(errno_text) if is_numeric else getattr(errno, errno_text, None)
        if not isinstance(errno_value, int):
            raise UsageError(f"{self.name}: unknown errno {errno_text!r}; expected one like EPERM")
        if errno_ret not in (None, errno_value):
            raise UsageError(
                f"{self.name}: errno {errno_text} differs from errnoRet {errno_ret}; Podman would "
                "use the first and Docker the second, so make them agree"
            )
        return action | errno_value


def has_repeated_argument(entry: OciEntry) -> bool:
    return len({argument.index for argument in entry.args}) < len(entry.args)


def _index_string_values(json_text: str) -> defaultdict[str, deque[int]]:
    """Map each identifier that is a string value in `json_text` to its line numbers, in order."""
    line_numbers = defaultdict[str, deque[int]](deque)
    for line_number, line in enumerate(json_text.split("\n"), 1):
        for value in re.findall(r'"(\w+)"(?!\s*:)', line):
            line_numbers[value].append(line_number)
    return line_numbers


def _group_conditions(entry: OciEntry) -> list[tuple[ArgumentCondition, ...]]:
    """Return the conditions of each rule. runc makes one rule per condition if an index repeats."""
    conditions = tuple(map(_to_condition, entry.args))
    if has_repeated_argument(entry):
        return [(condition,) for condition in conditions]
    return [conditions]


def _to_condition(argument: OciArgument) -> ArgumentCondition:
    if argument.op == "SCMP_CMP_MASKED_EQ":
        return ArgumentCondition(argument.index, "==", argument.value_two, mask=argument.value)
    operator = _OPERATORS[argument.op.removeprefix("SCMP_CMP_")]
    return ArgumentCondition(argument.index, operator, argument.value)


def _is_host_listed(host: Abi, selector: OciSelector) -> bool:
    return not set(selector.arches).isdisjoint(host.engine_names)
