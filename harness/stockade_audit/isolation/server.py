"""The process that creates a new isolated environment for each job, and removes it afterwards.

It has its own session and stays outside the jobs' namespaces, so it survives any signal that kills
its client. When the client's socket closes, it removes its processes and cgroups and exits.
"""

import gc
import os
import pickle
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from stockade_audit.core.deadline import Deadline
from stockade_audit.core.errors import UsageError
from stockade_audit.isolation import cgroups, linux, rootfs
from stockade_audit.isolation.protocol import IsolationError, Job, JobResponse, ResourceLimits

_ROOT = Path("/")


def _serialize_failure(message: str) -> bytes:
    return pickle.dumps(JobResponse(error=IsolationError(message)))


def _make_setup_error(error: OSError) -> UsageError:
    return UsageError(
        f"cannot create the isolated environment: {error}; the audit needs root with "
        "CAP_SYS_ADMIN and CAP_MKNOD (in a container, --privileged) on Linux 5.12 or later"
    )


class EnvironmentServer:
    def __init__(
        self, client: Connection, group: cgroups.Cgroup, limits: ResourceLimits, hidden_file: Path
    ) -> None:
        self.client = client
        self.group = group
        self.limits = limits
        self.hidden_file = hidden_file
        self.pid_namespace_fd = os.open("/proc/self/ns/pid", os.O_RDONLY)

    def serve_jobs(self) -> NoReturn:
        """Run the client's jobs one at a time. Raise EOFError when the client disconnects."""
        while True:
            job = self.client.recv()
            gc.freeze()  # garbage collection in the child would copy every page
            trial_cgroup = self.group.get_child("trial").create_directories()
            try:
                response = self._run_job(job, trial_cgroup)
            finally:
                trial_cgroup.remove_recursively()
            self.client.send_bytes(response)

    def _run_job(self, job: Job, trial_cgroup: cgroups.Cgroup) -> bytes:
        """Fork PID 1 of a new pid namespace to run `job`, and return the pickled JobResponse."""
        # Unlike a pipe, a socket cannot be reopened through /proc/1/fd by a hostile program.
        response_socket, child_response_socket = socket.socketpair()
        log_socket, child_log_socket = socket.socketpair()
        with response_socket, log_socket:
            with child_response_socket, child_log_socket:
                os.unshare(os.CLONE_NEWPID)
                pid = os.fork()
                if pid == 0:
                    self._run_init_process(
                        job, trial_cgroup, child_response_socket, child_log_socket
                    )
            try:
                os.setns(self.pid_namespace_fd, os.CLONE_NEWPID)
                return self._wait_for_response(
                    job, Connection(response_socket.detach()), log_socket
                )
            finally:
                os.kill(pid, signal.SIGKILL)  # also kills every process in its pid namespace
                os.waitpid(pid, 0)

    def _wait_for_response(
        self, job: Job, connection: Connection, log_socket: socket.socket
    ) -> bytes:
        """Copy `log_socket` to standard error until `connection` responds or `job` times out."""
        deadline = Deadline(job.timeout_s)
        polled_fds = [self.client.fileno(), log_socket.fileno(), connection.fileno()]
        with connection:
            while not deadline.has_expired:
                ready = select.select(polled_fds, [], [], deadline.remaining_s)[0]
                if self.client.fileno() in ready:
                    raise EOFError
                if log_socket.fileno() in ready:
                    if text := log_socket.recv(65536):
                        with suppress(OSError):
                            os.write(2, text)
                    else:
                        polled_fds.remove(log_socket.fileno())
                elif ready:
                    try:
                        return connection.recv_bytes()
                    except EOFError, OSError:
                        return _serialize_failure("PID 1 of the isolated environment was killed")
        return _serialize_failure(f"the isolated environment timed out after {job.timeout_s:g} s")

    def _run_init_process(
        self,
        job: Job,
        trial_cgroup: cgroups.Cgroup,
        response_socket: socket.socket,
        log_socket: socket.socket,
    ) -> NoReturn:
        try:
            linux.set_parent_death_signal()
            # PID 1 ignores signals from its own namespace unless it has a handler for them.
            for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(signal_number, signal.SIG_DFL)
            os.dup2(log_socket.fileno(), 1)
            os.dup2(log_socket.fileno(), 2)
            os.closerange(3, response_socket.fileno())
            os.closerange(response_socket.fileno() + 1, 2**16)
            response = self._execute_job(job, trial_cgroup)
            sys.stdout.flush()
            Connection(response_socket.detach()).send_bytes(response)
        finally:
            os._exit(0)

    def _execute_job(self, job: Job, trial_cgroup: cgroups.Cgroup) -> bytes:
        """Create the trial environment, call the job's function, and pickle the JobResponse."""
        try:
            try:
                environment = rootfs.create_environment(
                    trial_cgroup, self.limits.disk, job.writable, self.hidden_file
                )
            except OSError as error:
                raise _make_setup_error(error) from error
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            return pickle.dumps(JobResponse(job.function(environment, *job.arguments)))
        except UsageError as error:
            return pickle.dumps(JobResponse(error=error))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            return _serialize_failure(
                f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})"
            )


def _make_root_read_only(namespace_fd: int) -> None:
    """Make every mount in the mount namespace `namespace_fd` private and read-only."""
    os.setns(namespace_fd, os.CLONE_NEWNS)  # also changes to the namespace's root mount
    linux.make_private(_ROOT)
    linux.set_read_only(_ROOT)


def _make_host_read_only() -> None:
    """Make all mounts but the cgroup file systems read-only in this process's mount namespace.

    The client creates that namespace before exec, so that /proc/1/exe is on a read-only mount too.
    """
    if Path("/proc/self/ns/mnt").samefile(f"/proc/{os.getppid()}/ns/mnt"):
        raise UsageError("the environment server needs its own mount namespace")
    root_mount_fd = linux.clone_mount(_ROOT, recursive=True)
    with Path("/proc/self/ns/mnt").open("rb") as namespace:
        initial_root = _ROOT.stat()
        _make_root_read_only(namespace.fileno())
        # A chrooted process cannot create a user namespace, which some control runs must do.
        # So the chroot's directory becomes the namespace's root mount.
        if not os.path.samestat(initial_root, _ROOT.stat()):
            linux.attach_mount(root_mount_fd, _ROOT)
            _make_root_read_only(namespace.fileno())
        else:
            os.close(root_mount_fd)
    linux.set_read_only(cgroups.MOUNT_POINT, False)


def main() -> None:
    for signal_number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(signal_number, lambda *_: sys.exit())
    linux.apply_nice_to_autogroup()
    client = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        limits, hidden_file, sys.path[:] = client.recv()
        try:
            group, _lock_fd = cgroups.create_limited_cgroup(limits.memory, limits.processes)
            os.environ.pop("STOCKADE_CGROUP", None)
            try:
                _make_host_read_only()
                client.send(JobResponse())
                EnvironmentServer(client, group, limits, hidden_file).serve_jobs()
            finally:
                group.remove_recursively()
        except UsageError as error:
            client.send(JobResponse(error=error))
        except OSError as error:
            client.send(JobResponse(error=_make_setup_error(error)))


if __name__ == "__main__":
    main()
