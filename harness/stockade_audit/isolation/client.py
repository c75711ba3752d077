"""Runs Python functions inside the isolated environment."""

import os
import re
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self, cast

from stockade_audit.core import paths
from stockade_audit.core.errors import UsageError
from stockade_audit.isolation import cgroups
from stockade_audit.isolation.protocol import IsolationError, Job, ResourceLimits

__all__ = ["IsolatedEnvironment", "IsolationError", "ResourceLimits", "require_root"]

_CAP_SYS_ADMIN = 21
_SERVER_MODULE = "stockade_audit.isolation.server"

# Hostile programs print their environment variables, and their output goes into reports. Only
# variables that locate programs are inherited, so that a CI job's secrets stay outside.
_INHERITED_VARIABLES = (
    *("PATH", "HOME", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS"),
    *("JAVA_HOME", "GOROOT", "PYENV_ROOT", "NVM_DIR"),
    *("PYENV_VERSION", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "SUDO_UID", "SUDO_USER", "SUDO_HOME"),
    *("STOCKADE_CGROUP", "STOCKADE_CONFIG", "STOCKADE_BUILD_DIR", "STOCKADE_CACHE_DIR"),
)


def require_root() -> None:
    """Raise UsageError unless this process is root and has CAP_SYS_ADMIN."""
    if os.geteuid() != 0:
        raise UsageError("the audit needs root to create namespaces and cgroups; use sudo")
    effective = re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())
    if not effective or not int(effective[1], 16) >> _CAP_SYS_ADMIN & 1:
        raise UsageError("the audit needs CAP_SYS_ADMIN; in a container, use --privileged")


def _run_empty_job(_environment: object) -> None:
    """Do nothing. This job succeeds if the environment can be created."""


class IsolatedEnvironment:
    """Runs each function in new namespaces and cgroups, with an empty tmpfs for its files.

    It runs one function at a time. It leaves nothing on the host, even if this process is killed.
    """

    def __init__(self, limits: ResourceLimits | None = None) -> None:
        self._limits = limits or ResourceLimits()
        self._server: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_server()

    def check_support(self) -> None:
        """Raise UsageError if this host cannot create an isolated environment."""
        self.run_function(_run_empty_job)

    def run_function[T](
        self,
        function: Callable[..., T],
        *arguments: Any,
        timeout_s: float = 120,
        writable: Sequence[Path] = (),
    ) -> T:
        """Return `function(trial_environment, *arguments)`, run as PID 1 of a new environment.

        The function, its arguments and its return value are pickled. Its output goes to this
        process's standard error. `writable` lists the host paths that it may modify. Raise
        IsolationError if it fails, is killed or exceeds `timeout_s` seconds.
        """
        job = Job(
            function=function, arguments=arguments, timeout_s=timeout_s, writable=(*writable,)
        )
        if self._server is None:
            self._start_server()
        return cast(T, self._send_request(job))

    def stop_server(self) -> None:
        """Stop the server, and wait until it has removed its processes and cgroups."""
        if self._server:
            (process, connection), self._server = self._server, None
            connection.close()
            process.wait()

    def _start_server(self) -> None:
        require_root()
        variables = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        client_socket, server_socket = socket.socketpair()
        command = [
            *cgroups.get_delegation_command(),
            *("unshare", "--mount", "--propagation", "unchanged"),
            *(sys.executable, "-P", "-m", _SERVER_MODULE, str(server_socket.fileno())),
        ]
        with client_socket, server_socket:
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    env=variables | {"PYTHONPATH": str(paths.PACKAGE_DIR.parent)},
                    pass_fds=[server_socket.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                raise UsageError(
                    f"cannot run {command[0]}: {error}; the audit needs util-linux"
                ) from error
            self._server = process, Connection(client_socket.detach())
        import_path = [str(Path(entry).absolute()) for entry in sys.path]
        try:
            self._send_request((self._limits, paths.get_secret_file(), import_path))
        except IsolationError as error:
            raise UsageError(
                "the environment server could not start; in a container, use --privileged"
            ) from error
        except UsageError:
            self.stop_server()
            raise

    def _send_request(self, request: object) -> Any:
        assert self._server
        connection = self._server[1]
        try:
            connection.send(request)
            response = connection.recv()
        except (EOFError, OSError) as error:
            self.stop_server()
            raise IsolationError("the environment server exited") from error
        except BaseException:
            self.stop_server()  # also kills the running job
            raise
        if response.error:
            raise response.error
        return response.value
