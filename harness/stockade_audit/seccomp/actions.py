"""Seccomp actions. A *decision* is a filter's return value: an action and 16 bits of data."""

import errno
from enum import IntEnum

ACTION_MASK = 0xFFFF_0000
DATA_MASK = 0x0000_FFFF
MAX_ERRNO = 4095


class SeccompAction(IntEnum):
    KILL_PROCESS = 0x8000_0000
    KILL_THREAD = 0x0000_0000
    TRAP = 0x0003_0000
    ERRNO = 0x0005_0000
    NOTIFY = 0x7FC0_0000
    TRACE = 0x7FF0_0000
    LOG = 0x7FFC_0000
    ALLOW = 0x7FFF_0000


# A higher rank is more permissive. NOTIFY and TRACE have no rank, because a supervisor decides.
ACTION_RANKS = {
    SeccompAction.KILL_PROCESS: 0,
    SeccompAction.KILL_THREAD: 0,
    SeccompAction.TRAP: 1,
    SeccompAction.ERRNO: 2,
    SeccompAction.LOG: 3,
    SeccompAction.ALLOW: 3,
}
ALLOWING_ACTIONS = (SeccompAction.ALLOW, SeccompAction.LOG)
DELEGATING_ACTIONS = (SeccompAction.NOTIFY, SeccompAction.TRACE)


def get_action(decision: int) -> SeccompAction:
    return SeccompAction(decision & ACTION_MASK)


def format_decision(decision: int) -> str:
    """Return `decision` as text, such as "allow", "kill-process" or "errno EPERM"."""
    action, data = get_action(decision), decision & DATA_MASK
    if action == SeccompAction.ERRNO:
        return f"errno {errno.errorcode.get(data, data)}"
    return action.name.lower().replace("_", "-") + (f" {data}" if data else "")
