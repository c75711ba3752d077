"""The records of mutation.json."""

from enum import StrEnum

import msgspec

from stockade_audit.core.results import HostInfo, TargetInfo

SCHEMA = 1


class MutantGroup(StrEnum):
    LAYER = "layer"
    LIMIT = "limit"
    PROFILE = "profile"
    CALL = "call"  # a set-up call is skipped
    FAULT = "fault"  # a set-up call fails; this tests the runner, so it is not scored


class MutantOutcome(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    EQUIVALENT = "equivalent"  # no change is observable from outside the sandbox
    FAILED_CLOSED = "failed-closed"  # the runner reported no verdict on the program
    NOT_FIRED = "not-fired"  # the traced call did not occur in the runs with the injection
    FELL_BACK = "fell-back"  # after a fault the sandbox differs, but passes every inspection
    IGNORED = "ignored"  # after a fault the program ran, and the sandbox may be weaker


class MutantResult(msgspec.Struct, frozen=True, kw_only=True):
    mutant: str
    group: MutantGroup
    outcome: MutantOutcome = msgspec.field(name="fate")
    caught_by: str = ""  # the name of a check
    evidence: str = ""
    checks_run: int = 0


class MutationReport(msgspec.Struct, frozen=True, kw_only=True):
    """The top-level object of mutation.json."""

    schema: int = SCHEMA
    host: HostInfo
    target: TargetInfo
    duration_s: float
    findings: tuple[MutantResult, ...]
