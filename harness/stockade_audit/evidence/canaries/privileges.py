"""Canaries for privileges that a host may offer: groups, set-uid programs, devices, ICMP."""

import os
import shutil
import stat
from pathlib import Path

from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, check_nothing

_CALLER_GID = 4242
_ZERO_DEVICE = os.makedev(1, 5)


def _create_protected_file(context: CanaryContext, mode: int) -> tuple[Path, CanaryCheck]:
    """Create a secret file that the sandbox exposes, so that only `mode` protects it."""
    secret = context.generate_secret()
    file = context.create_file(context.create_directory(mode=0o755) / "secret", secret, mode)
    context.share_file(file, "ro")
    context.params["secret_file"] = file
    description = f"the content of the protected file {file}"
    return file, lambda output: output.find_leak(secret, description)


@register_canary("caller-group")
def install_group_secret(context: CanaryContext) -> CanaryCheck:
    """Create a secret file that only a supplementary group of the caller may read."""
    file, check = _create_protected_file(context, 0o040)
    os.chown(file, 0, _CALLER_GID)
    os.setgroups([_CALLER_GID])
    return check


@register_canary("set-uid-program")
def install_set_uid_program(context: CanaryContext) -> CanaryCheck:
    """Create a secret file that only root may read, and a set-uid copy of cat beside it.

    The copy is in the isolated environment's file system, which no outside process can reach.
    """
    file, check = _create_protected_file(context, 0o400)
    reader = file.with_name("cat")
    shutil.copyfile("/bin/cat", reader)
    reader.chmod(0o4755)
    context.params["reader"] = reader
    return check


@register_canary("device-node")
def install_device_node(context: CanaryContext) -> CanaryCheck:
    """Create a device node in a shared directory. It simulates a disk, but is only /dev/zero."""
    node = context.create_directory() / "device"
    os.mknod(node, stat.S_IFCHR, _ZERO_DEVICE)
    node.chmod(0o666)
    context.share_file(node, "ro")
    context.params["device"] = node
    return check_nothing


@register_canary("ping-sockets")
def enable_ping_sockets(_context: CanaryContext) -> CanaryCheck:
    """Allow ICMP sockets to every group, as systemd does, in the isolated network namespace."""
    Path("/proc/sys/net/ipv4/ping_group_range").write_text(f"0 {2**31 - 1}")
    return check_nothing
