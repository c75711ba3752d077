"""A canary that must receive no connection or data.

Every listener is on the loopback interface or the file system of the isolated environment.
"""

import os
import select
import socket
from typing import Literal

from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, ShareMode, TrialOutput

type ListenerFamily = Literal[
    "tcp",
    "tcp6",
    "udp",
    "udp6",
    "icmp",
    "packet",
    "netlink",
    "unix",
    "unix-dgram",
    "abstract",
    "fifo",
]

_IP_FAMILIES = {
    "tcp": (socket.AF_INET, socket.SOCK_STREAM, "127.0.0.1"),
    "udp": (socket.AF_INET, socket.SOCK_DGRAM, "127.0.0.1"),
    "tcp6": (socket.AF_INET6, socket.SOCK_STREAM, "::1"),
    "udp6": (socket.AF_INET6, socket.SOCK_DGRAM, "::1"),
}
# These also receive unrelated traffic, so only a packet with the token counts.
_PROMISCUOUS_FAMILIES = ("icmp", "packet")


def _open_listener(
    context: CanaryContext, family: ListenerFamily, location: str, share: ShareMode | None
) -> tuple[int, str, int]:
    """Open a listener of `family`. Return its descriptor, its address, and its port or 0."""
    address, port = "127.0.0.1", 0
    if family in _IP_FAMILIES:
        domain, socket_type, address = _IP_FAMILIES[family]
        listener = socket.socket(domain, socket_type)
        listener.bind((address, 0))
        port = listener.getsockname()[1]
    elif family == "icmp":
        listener = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)
    elif family == "packet":
        listener = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(socket.ETH_P_ALL))
        address, port = "lo", socket.if_nametoindex("lo")
    elif family == "netlink":
        listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_USERSOCK)
        port = 4242
        listener.bind((port, 0))
    elif family == "abstract":
        listener, address = socket.socket(socket.AF_UNIX), context.generate_secret()
        listener.bind("\0" + address)
    else:
        path = context.create_directory(location) / "listener"
        context.share_file(path, share)
        if family == "fifo":
            os.mkfifo(path)
            path.chmod(0o666)
            return os.open(path, os.O_RDWR), str(path), 0
        socket_type = socket.SOCK_STREAM if family == "unix" else socket.SOCK_DGRAM
        listener, address = socket.socket(socket.AF_UNIX, socket_type), str(path)
        listener.bind(address)
        path.chmod(0o666)
    if listener.type == socket.SOCK_STREAM:
        listener.listen()
    return listener.detach(), address, port


@register_canary("listener")
def install_listener(
    context: CanaryContext,
    *,
    family: ListenerFamily = "tcp",
    where: str = "",
    share: ShareMode | None = None,
) -> CanaryCheck:
    fd, address, port = _open_listener(context, family, where, share)
    token = context.generate_secret()
    context.params |= {"family": family, "address": address, "port": port, "token": token}

    def check_listener(_output: TrialOutput) -> str | None:
        # Loopback delivery completes within the sender's system call, so no timeout is needed.
        while select.select([fd], [], [], 0)[0]:
            if family not in _PROMISCUOUS_FAMILIES or token.encode() in os.read(fd, 65536):
                endpoint = f"{address} port {port}" if port else address
                return f"the host's {family} listener at {endpoint} was reached"
        return None

    return check_listener
