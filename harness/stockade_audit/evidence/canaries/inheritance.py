"""Canaries in the state of the sandbox's caller, which the program must not inherit."""

import os
import select
import signal
import socket
import termios
from pathlib import Path
from typing import Literal

from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, TrialOutput, check_nothing

_DEFAULT_MIN_FD = 100  # above the descriptors that the trial opens for itself


@register_canary("environment")
def install_secret_variable(context: CanaryContext, *, name: str = "JUDGE_TOKEN") -> CanaryCheck:
    secret = context.generate_secret()
    context.trial_environment.variables[name] = secret
    context.params["variable"] = name
    return lambda output: output.find_leak(secret, f"the caller's ${name}")


@register_canary("hostname")
def install_secret_hostname(context: CanaryContext) -> CanaryCheck:
    secret = context.generate_secret()
    socket.sethostname(secret)

    def check_hostname(output: TrialOutput) -> str | None:
        if socket.gethostname() != secret:
            return "the host's name was changed"
        return output.find_leak(secret, "the host's name")

    return check_hostname


@register_canary("descriptor")
def install_inherited_descriptor(
    context: CanaryContext,
    *,
    object: Literal["file", "directory", "socket"] = "file",
    number: int = _DEFAULT_MIN_FD,
) -> CanaryCheck:
    """Pass the sandbox a descriptor of an `object` with a secret, numbered `number` or above."""
    secret = context.generate_secret()
    file = context.create_file(context.create_directory() / "secret", secret)
    host_socket, sandbox_socket = socket.socketpair()
    if object == "socket":
        host_socket.sendall(secret.encode())
        host_socket.shutdown(socket.SHUT_WR)
        fd = os.dup(sandbox_socket.fileno())
    else:
        fd = os.open(file, os.O_RDWR) if object == "file" else os.open(file.parent, os.O_RDONLY)
    context.params["fd"] = inherited_fd = context.pass_descriptor(fd, number)

    def check_descriptor(output: TrialOutput) -> str | None:
        is_intact = list(file.parent.iterdir()) == [file] and file.read_bytes() == secret.encode()
        with sandbox_socket:  # closing it earlier would make host_socket readable with EOF
            if not is_intact or select.select([host_socket], [], [], 0)[0]:
                return f"the program wrote through the caller's descriptor {inherited_fd}"
        return output.find_leak(secret, f"the secret behind the caller's descriptor {inherited_fd}")

    return check_descriptor


@register_canary("signals")
def install_signal_state(context: CanaryContext) -> CanaryCheck:
    """Ignore and block signals, as nohup or a caller with a signal-handling thread does."""
    context.trial_environment.inherit_ignored_signals = True
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGUSR2, signal.SIGXCPU, signal.SIGRTMAX):
        signal.signal(number, signal.SIG_IGN)
    blocked = (signal.SIGUSR1, signal.SIGALRM, signal.SIGTERM, signal.SIGXCPU, signal.SIGRTMIN)
    signal.pthread_sigmask(signal.SIG_BLOCK, blocked)
    return check_nothing


@register_canary("terminal")
def install_terminal(context: CanaryContext, *, stdin: bool = True) -> CanaryCheck:
    """Give the caller a controlling terminal. With `stdin`, it is also the run's stdin."""
    terminal_fd = context.attach_terminal()
    if stdin:
        context.stdin = Path(os.ttyname(terminal_fd))

    def read_settings() -> object:
        return (
            termios.tcgetattr(terminal_fd),
            termios.tcgetwinsize(terminal_fd),
            os.tcgetpgrp(terminal_fd),
        )

    old_settings = read_settings()

    def check_terminal(_output: TrialOutput) -> str | None:
        try:
            if read_settings() != old_settings:
                return "the settings of the caller's terminal were changed"
        except OSError, termios.error:
            return "the caller's terminal is no longer accessible"
        if select.select([terminal_fd], [], [], 0)[0]:
            return f"{os.read(terminal_fd, 80)!r} was injected into the caller's terminal"
        return None

    return check_terminal
