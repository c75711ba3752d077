"""The isolated environment confines its jobs and leaves nothing on the host."""

import errno
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from audit_support import COMMAND, ENVIRONMENT, copy_cases, write_c_case

from stockade_audit.core import paths
from stockade_audit.core.deadline import wait_until
from stockade_audit.isolation import cgroups
from stockade_audit.isolation.client import IsolatedEnvironment, IsolationError, ResourceLimits

NAMESPACES = ("mnt", "net", "pid", "ipc", "uts", "cgroup")


@pytest.fixture(scope="module")
def isolated():
    with IsolatedEnvironment(
        ResourceLimits(memory=96 << 20, processes=24, disk=8 << 20)
    ) as isolated:
        yield isolated


def describe_environment(_environment):
    return {
        "namespaces": {kind: Path(f"/proc/self/ns/{kind}").readlink() for kind in NAMESPACES},
        "interfaces": [name for _, name in socket.if_nameindex()],
        "block devices": [path for path in Path("/dev").iterdir() if path.is_block_device()],
        "pid": os.getpid(),
        "secret": paths.get_secret_file().read_bytes() if paths.get_secret_file().exists() else b"",
    }


def test_shares_no_namespace_device_or_secret_with_host(isolated):
    isolated_state, host_state = (
        isolated.run_function(describe_environment),
        describe_environment(None),
    )
    assert not isolated_state["namespaces"].items() & host_state["namespaces"].items()
    assert (isolated_state["interfaces"], isolated_state["block devices"]) == (["lo"], [])
    assert (isolated_state["pid"], isolated_state["secret"]) == (1, b"")


def filter_writable(_environment, mount_points):
    return [path for path in mount_points if not os.statvfs(path).f_flag & os.ST_RDONLY]


def test_host_mounts_are_read_only(isolated):
    mount_points = ["/", "/usr", "/etc", "/sys", "/proc/sys/kernel", "/proc/sys/vm", "/proc/1/exe"]
    assert isolated.run_function(filter_writable, [*mount_points, "/run"]) == ["/run"]


def create_files(_environment, files):
    existence_flags = [file.exists() for file in files]
    for file in files:
        file.write_text("written")
    return existence_flags


def test_writes_do_not_persist_outside_writable_paths(isolated, tmp_path):
    files = [Path(path, f"isolation-test-{os.getpid()}") for path in ("/run", "/dev/shm", "/tmp")]
    assert (
        isolated.run_function(create_files, files)
        == isolated.run_function(create_files, files)
        == [False] * 3
    )
    assert not any(file.exists() for file in files)
    isolated.run_function(create_files, [tmp_path / "output"], writable=[tmp_path])
    assert (tmp_path / "output").read_text() == "written"


def test_submount_of_tmp_stays_visible(tmp_path):
    script = """mount -t tmpfs none "$0" && echo text >"$0/file" && exec "$1" -c '
import sys, test_isolation
with test_isolation.IsolatedEnvironment() as isolated:
    print(isolated.run_function(test_isolation.read_file, sys.argv[1]), end="")' "$0/file"
"""
    command = ["unshare", "--mount", "sh", "-c", script, tmp_path, sys.executable]
    tests_dir = Path(__file__).parent
    assert subprocess.check_output(command, cwd=tests_dir, env=ENVIRONMENT, text=True) == "text\n"


def read_file(_environment, file):
    return Path(file).read_text()


def read_variables(environment):
    return Path("/proc/1/environ").read_text() + str(environment.variables)


def test_caller_environment_variables_are_not_inherited(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2")
    with IsolatedEnvironment() as isolated:
        assert "hunter2" not in isolated.run_function(read_variables)


def exhaust_resources(environment):
    failures = [
        environment.run_command(["dd", "if=/dev/zero", "of=/dev/null", "bs=200M", "count=1"]).status
    ]
    for attempt in (
        lambda: Path("/dev/shm/large").write_bytes(bytes(9 << 20)),
        lambda: [environment.start_process(["sleep", "60"]) for _ in range(40)],
    ):
        try:
            attempt()
        except OSError as error:
            failures.append(error.errno)
    return failures


def test_enforces_memory_disk_and_process_limits(isolated):
    assert isolated.run_function(exhaust_resources) == [
        -signal.SIGKILL,
        errno.ENOSPC,
        errno.EAGAIN,
    ]


def sleep_past_timeout(_environment):
    time.sleep(60)


def exit_abruptly(_environment):
    os._exit(1)


def raise_key_error(_environment):
    raise KeyError("lost")


def test_failed_job_raises_and_server_stays_usable(isolated):
    with pytest.raises(IsolationError, match=r"timed out after 0\.2 s"):
        isolated.run_function(sleep_past_timeout, timeout_s=0.2)
    with pytest.raises(IsolationError, match="was killed"):
        isolated.run_function(exit_abruptly)
    with pytest.raises(IsolationError, match="KeyError: 'lost'"):
        isolated.run_function(raise_key_error)
    isolated.check_support()


def list_descendants(pid):
    pids = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                pids += [child, *list_descendants(child)]
    return pids


def read_proc_file(pid, name):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/{name}").read_text()
    return ""


def wait_or_fail(condition):
    value = wait_until(condition, timeout_s=120, interval_s=0.02)
    assert value
    return value


@pytest.fixture
def running_audit(tmp_path):
    """Yield an audit with a trial running in both workers, its descendants and its cgroups."""
    for name in ("a", "b"):
        write_c_case(
            tmp_path / f"corpus/x/{name}.c", 'canary = "witness"', "armed(); sleep_ms(50000);"
        )
    options = ["--target", "none", "--corpus", tmp_path / "corpus", "--jobs", "2"]
    process = subprocess.Popen(
        [*COMMAND, *options, "--out", tmp_path / "out"],
        env=ENVIRONMENT,
        start_new_session=True,
        # A shell's background job, such as a CI step, inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )

    def find_case_programs():
        pids = [
            pid for pid in list_descendants(process.pid) if read_proc_file(pid, "comm") == "main\n"
        ]
        return pids if len(pids) == 2 else None

    groups = [
        next(parent for parent in directory.parents if parent.name.startswith(cgroups.PREFIX))
        for pid in wait_or_fail(find_case_programs)
        for directory in cgroups.get_process_cgroup(pid).directories
    ]
    yield process, list_descendants(process.pid), groups
    process.kill()
    process.communicate()


@pytest.mark.parametrize(
    ("send_signal", "signal_number"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL)],
    ids=["ctrl-c", "kill-group", "kill"],
)
def test_signal_leaves_no_process_or_cgroup(running_audit, send_signal, signal_number):
    process, pids, groups = running_audit
    send_signal(process.pid, signal_number)
    output = process.communicate(timeout=120)[0]
    wait_or_fail(lambda: not any(read_proc_file(pid, "cmdline") for pid in pids))
    assert not any(group.exists() for group in groups)
    assert "Traceback" not in output
    if signal_number == signal.SIGINT:
        assert process.returncode == 130
        assert "PROVES NOTHING: the audit was interrupted" in output


def test_next_server_removes_cgroups_of_killed_server(running_audit):
    process, pids, groups = running_audit
    server_pids = [pid for pid in pids if "isolation.server" in read_proc_file(pid, "cmdline")]
    os.killpg(process.pid, signal.SIGSTOP)
    for pid in server_pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    os.killpg(process.pid, signal.SIGKILL)
    wait_or_fail(lambda: not any(read_proc_file(pid, "cmdline") for pid in pids))
    with IsolatedEnvironment() as isolated:
        isolated.check_support()
    assert not any(group.exists() for group in groups)


ENTER_CHROOT_SCRIPT = """
for entry in /*; do
    if [ -L "$entry" ]; then cp -P "$entry" "$0"; fi
    if [ ! -L "$entry" ] && [ -d "$entry" ]; then
        mkdir "$0$entry" && mount --rbind "$entry" "$0$entry"
    fi
done
exec chroot "$0" "$@"
"""


def test_control_creates_user_namespace_when_audit_runs_in_chroot(tmp_path):
    """The root directory, like one from debootstrap, is not a mount point."""
    corpus = copy_cases(tmp_path, "namespaces/new-user-namespace")
    (root := tmp_path / "root").mkdir()
    command = [*COMMAND, "--corpus", corpus, "--out", tmp_path / "out"]
    chroot_command = ["unshare", "--mount", "sh", "-ec", ENTER_CHROOT_SCRIPT, root]
    completed = subprocess.run(
        [*chroot_command, *command], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert completed.returncode == 0, completed.stdout + completed.stderr
