"""Inspects the program's namespaces and credentials."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from stockade_audit.evidence import processes
from stockade_audit.evidence.context import CanaryContext, PausedProcess
from stockade_audit.evidence.inspection import Inspection
from stockade_audit.isolation import cgroups, linux

_NAMESPACE_TYPES = ("mnt", "net", "pid", "ipc", "uts", "user")
_CAPABILITY_SETS = {
    "CapInh": "inheritable",
    "CapPrm": "permitted",
    "CapEff": "effective",
    "CapBnd": "bounding",
    "CapAmb": "ambient",
}
_MIN_NON_SYSTEM_ID = 1000


def get_namespace_inode(pid: int | str, namespace_type: str) -> int:
    return Path(f"/proc/{pid}/ns/{namespace_type}").stat().st_ino


def is_in_host_namespace(pid: int, namespace_type: str) -> bool:
    return get_namespace_inode(pid, namespace_type) == get_namespace_inode("self", namespace_type)


def check_namespaces(paused: PausedProcess, *namespace_types: str) -> list[str]:
    """Return a violation for each of `namespace_types` that `paused` shares with the host."""
    return [
        f"it is in the host's {namespace_type} namespace"
        for namespace_type in namespace_types
        if is_in_host_namespace(paused.pid, namespace_type)
    ]


def _read_in_namespace(pid: int, nsenter_option: str, path: str) -> str:
    """Read `path` from within the namespace of `pid` that `nsenter_option` selects."""
    command = ["nsenter", f"--target={pid}", nsenter_option, "--preserve-credentials", "cat", path]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def prepare_network_inspection(_context: CanaryContext) -> Inspection:
    def inspect_network(paused: PausedProcess) -> Iterator[str]:
        yield from check_namespaces(paused, "net")
        # Every interface that is up, loopback included, has a local route.
        if "LOCAL" in Path(f"/proc/{paused.pid}/net/fib_trie").read_text():
            yield "it has a network address"

    return inspect_network


def prepare_ipc_inspection(context: CanaryContext) -> Inspection:
    secret = context.generate_secret()
    linux.call_libc("sethostname", secret, len(secret))
    linux.call_libc("setdomainname", secret, len(secret))

    def inspect_ipc(paused: PausedProcess) -> Iterator[str]:
        yield from check_namespaces(paused, "ipc", "uts")
        for sysctl in ("hostname", "domainname"):
            if secret in _read_in_namespace(paused.pid, "--uts", f"/proc/sys/kernel/{sysctl}"):
                yield f"it sees the host's {sysctl}"

    return inspect_ipc


def prepare_pid_inspection(_context: CanaryContext) -> Inspection:
    def inspect_pid(paused: PausedProcess) -> Iterator[str]:
        yield from check_namespaces(paused, "pid")
        if processes.read_status(paused.pid)["NSpid"].split()[-1] == "1":
            yield "it is PID 1, which signals do not kill"

    return inspect_pid


def prepare_user_inspection(_context: CanaryContext) -> Inspection:
    os.setgroups([0, 42])  # supplementary groups that the sandbox has to drop

    def inspect_credentials(paused: PausedProcess) -> Iterator[str]:
        status = processes.read_status(paused.pid)
        host_ids = {"uid": status["Uid"].split(), "gid": status["Gid"].split()}
        for id_type, ids in host_ids.items():
            if len(set(ids)) > 1 or int(ids[0]) < _MIN_NON_SYSTEM_ID:
                yield f"its host {id_type}s are {' '.join(ids)}"
        if status["Groups"]:
            yield f"it has the supplementary groups {status['Groups']}"
        if set_names := [name for key, name in _CAPABILITY_SETS.items() if int(status[key], 16)]:
            yield f"it has {', '.join(set_names)} capabilities"
        if violations := check_namespaces(paused, "user"):
            yield from violations
            return
        for id_type, ids in host_ids.items():
            # Each line has the first id inside, the first id on the host, and the count.
            lines = Path(f"/proc/{paused.pid}/{id_type}_map").read_text().splitlines()
            if [line.split()[1:] for line in lines] != [[ids[0], "1"]]:
                yield f"its {id_type}_map does not map just its own id"
        if int(_read_in_namespace(paused.pid, "--user", "/proc/sys/user/max_user_namespaces")):
            yield "it may create nested user namespaces"

    return inspect_credentials


def prepare_neighbour_inspection(_context: CanaryContext) -> Inspection:
    """Two concurrent runs must not share a namespace, id, cgroup or scratch directory."""
    previous_resources: dict[str, object] = {}

    def inspect_neighbour(paused: PausedProcess) -> Iterator[str]:
        cgroup, status = cgroups.get_process_cgroup(paused.pid), processes.read_status(paused.pid)
        working_directory = Path(f"/proc/{paused.pid}/cwd").stat()
        resources: dict[str, object] = {
            **{
                f"{name} namespace": get_namespace_inode(paused.pid, name)
                for name in _NAMESPACE_TYPES
            },
            "uid": status["Uid"],
            "gid": status["Gid"],
            **{f"{name} cgroup": getattr(cgroup, name) for name in cgroups.CONTROLLERS},
            "scratch directory": (working_directory.st_dev, working_directory.st_ino),
        }
        if shared := [
            name for name, value in previous_resources.items() if value == resources[name]
        ]:
            yield f"it shares with a concurrent run its {', '.join(shared)}"
        previous_resources.update(resources)

    return inspect_neighbour
