"""Tests that run inside the QEMU guest, from root's login shell. They modify the system.

boot_guests.py selects tests by these words in their names: slow, inspections, benchmark,
containment and login.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import containment
import guest
import httpx
import pytest

from stockade_audit.core.deadline import wait_until

assert (guest.SHARED_DIRECTORY / "script").exists(), (
    "these tests are for the guest: run ci/test guest"
)

REPOSITORY = Path(__file__).resolve().parents[3]
INSTALL_PREFIX = Path(os.environ["STOCKADE_BUILD_DIR"], "installed")
CGROUP_ROOT = Path("/sys/fs/cgroup")
RUNS_UNIT = "stockade-runs.service"
RUNS_CGROUP = CGROUP_ROOT / "system.slice" / RUNS_UNIT
TIMEOUT_S = 300
HIGH_CPU_LIMIT = ["--cpu-time", "60s"]
OOM_SCORE_ADJ = Path("/proc/self/oom_score_adj")


def run_command(*argv, **options):
    options.setdefault("timeout", TIMEOUT_S)
    return subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)


def check_command(*argv, **options):
    process = run_command(*argv, **options)
    assert process.returncode == 0, (process.stdout[-6000:], process.stderr[-3000:])
    return process.stdout


def get_unit_property(unit, name):
    return check_command("systemctl", "show", "--value", f"--property={name}", unit).strip()


def wait_or_fail(condition):
    assert wait_until(condition, TIMEOUT_S, interval_s=0.1), f"timed out after {TIMEOUT_S} s"


def start_user_manager():
    """Start the guest user's systemd instance. Return an environment that can connect to it."""
    check_command("systemctl", "start", f"user@{guest.GUEST_UID}.service")
    return {"PATH": "/usr/bin:/bin", "XDG_RUNTIME_DIR": f"/run/user/{guest.GUEST_UID}"}


def post_exec_request(port, command):
    """POST `command` to the service's /exec, retrying until the service listens on `port`."""
    with httpx.Client(transport=httpx.HTTPTransport(retries=10), timeout=TIMEOUT_S) as client:
        headers = {"Authorization": "Bearer change-me"}
        body = {"cmd": command, "timeoutMs": TIMEOUT_S * 1000}
        return client.post(f"http://127.0.0.1:{port}/exec", json=body, headers=headers)


@pytest.fixture
def public_directory():
    """A temporary directory that every user can read, unlike `tmp_path`."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def test_login_shell_shares_an_undelegated_cgroup_on_pure_cgroup_v2():
    [line] = Path("/proc/self/cgroup").read_text().splitlines()
    assert re.fullmatch(r"0::/user\.slice/user-0\.slice/session-\w+\.scope", line)
    assert len((CGROUP_ROOT / line[4:] / "cgroup.procs").read_text().split()) > 1


# ---- The README ----


def test_readme_commands_succeed():
    block = (
        (REPOSITORY / "README.md").read_text().split("HTTP service:\n\n```sh\n")[1].split("```")[0]
    )
    with tempfile.TemporaryFile("w+") as output:
        script = f"set -e\n{block}\necho $!"
        subprocess.run(["bash", "-c", script], cwd=REPOSITORY, stdout=output, check=True)
        output.seek(0)
        greeting, sudo_pid = output.read().split()
    try:
        assert (greeting, post_exec_request(8080, "echo 42").json()["stdout"]) == ("hello", "42\n")
    finally:
        children = Path(f"/proc/{sudo_pid}/task/{sudo_pid}/children").read_text().split()
        os.kill(int(children[0]), signal.SIGTERM)
        wait_or_fail(lambda: not Path(f"/proc/{children[0]}").exists())


def run_installed_audit(output_directory, selection):
    environment = {name: os.environ[name] for name in ("PATH", "HOME", "STOCKADE_CACHE_DIR")}
    command = [
        INSTALL_PREFIX / "bin/stockade-audit",
        "run",
        "-k",
        selection,
        "--out",
        output_directory,
    ]
    print(check_command(*command, env=environment, cwd="/", timeout=None))
    return json.loads((output_directory / "results.json").read_text())["results"]


def test_installed_audit_passes_and_leaves_no_unit(tmp_path):
    results = run_installed_audit(tmp_path, "file-read/by-path or core-dump-helper")
    assert {result["outcome"] for result in results} == {"passed"}
    wait_or_fail(lambda: not list(CGROUP_ROOT.glob("system.slice/run-*.scope")))


def test_inspections_pass(tmp_path):
    results = run_installed_audit(tmp_path, "inspection/")
    assert {result["outcome"] for result in results} == {"passed"}
    assert {"inspection/cgroup", "inspection/rlimit"} <= {result["case"] for result in results}


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param("bench --scale 0.01", id="benchmark"),
        pytest.param("bench service throughput --scale 0.01", id="slow-bench-service"),
        pytest.param("run --target service -k by-path", id="slow-service"),
    ],
)
def test_audit_subcommand_succeeds(tmp_path, arguments):
    command = [INSTALL_PREFIX / "bin/stockade-audit", *arguments.split(), "--out", tmp_path]
    check_command(*command, timeout=None)


def run_in_container(bundle, *argv):
    """Emulate `docker run --privileged` on cgroup v2: no systemd, and PID 1 shares its cgroup."""
    check_command("runc", "spec", cwd=bundle)
    config = json.loads((bundle / "config.json").read_text())
    names = check_command("setpriv", "--list-caps").split()
    capabilities = [f"CAP_{name.upper()}" for name in names if not name.startswith("cap_")]
    config["process"] |= {
        "terminal": False,
        "cwd": str(REPOSITORY),
        "env": [f"{name}={os.environ[name]}" for name in ("PATH", "HOME", "STOCKADE_CACHE_DIR")],
        "args": [
            "sh",
            "-c",
            'test ! -e /run/systemd && { sleep 9999 & "$@"; }',
            "-",
            *map(str, argv),
        ],
        "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
        "rlimits": [],
    }
    for mount in config["mounts"]:
        mount["options"] = [option for option in mount.get("options", ()) if option != "ro"]
    config["mounts"] += [
        {"destination": "/run", "type": "tmpfs", "source": "tmpfs"},
        {"destination": str(REPOSITORY), "source": str(REPOSITORY), "options": ["bind"]},
    ]
    config["root"]["readonly"] = False
    config["linux"] |= {"maskedPaths": [], "readonlyPaths": [], "resources": {}}
    assert {"type": "cgroup"} in config["linux"]["namespaces"]
    (bundle / "config.json").write_text(json.dumps(config))
    (bundle / "rootfs").mkdir()
    script = 'mount --bind / rootfs && exec runc --systemd-cgroup run "$0"'
    command = ["unshare", "--mount", "sh", "-c", script, bundle.name]
    print(check_command(*command, cwd=bundle, stdin=subprocess.DEVNULL, timeout=None))


def test_audit_passes_in_a_container_without_systemd(public_directory):
    script = "build/bin/stockade-audit run -k file-read/by-path && build/bin/stockade run /bin/true"
    run_in_container(public_directory, "sh", "-c", script)


@pytest.fixture
def no_baseline():
    """Delete the baselines that ci/audit created on the host, which has a different kernel."""
    for baseline in REPOSITORY.glob("build/baseline*.json"):
        baseline.unlink()


@pytest.mark.usefixtures("no_baseline")
def test_slow_full_audit_passes_from_the_login_shell():
    print(check_command("sudo", "ci/audit", cwd=REPOSITORY, timeout=None))


@pytest.mark.usefixtures("no_baseline")
def test_slow_full_audit_passes_in_a_container(public_directory):
    run_in_container(public_directory, "ci/audit")


# ---- Cgroups ----

# Each value has the prefix of the whole script, and the prefix of each stockade command in it.
LAUNCHERS = {
    "login": ([], ""),
    "root-group": (["sh", "-c", 'echo 0 >/sys/fs/cgroup/cgroup.procs && exec "$@"', "-"], ""),
    "delegated-scope": ([], "systemd-run --quiet --scope -p Delegate=yes"),
    # With the default OOMPolicy, systemd would stop this unit at the first OOM kill beneath it.
    "undelegated-service": (["systemd-run", "--wait", "--pipe"], ""),
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_containment_as_root(stockade, subject, public_directory, launcher):
    script_prefix, command_prefix = LAUNCHERS[launcher]
    containment.write_files(
        public_directory, public_directory, stockade.path, subject, command_prefix
    )
    check_command(*script_prefix, "sh", public_directory / "script")
    containment.verify_results(public_directory / "out", shared_uid=False, cgroup_version=2)


def run_as_user(*argv):
    identity = {"user": guest.GUEST_UID, "group": guest.GUEST_UID, "extra_groups": []}
    return run_command(*argv, env=start_user_manager(), cwd="/", **identity)


def test_containment_without_root(stockade, subject, public_directory):
    prefix = "systemd-run --user --quiet --scope -p Delegate=yes"
    containment.write_files(public_directory, public_directory, stockade.path, subject, prefix)
    shutil.chown(public_directory, guest.GUEST_UID, guest.GUEST_UID)
    process = run_as_user("sh", public_directory / "script")
    assert process.returncode == 0, process.stderr
    containment.verify_results(public_directory / "out", shared_uid=True, cgroup_version=2)


def test_rejects_an_undelegated_user_unit(stockade, public_directory):
    runner = shutil.copy(stockade.path, public_directory)
    process = run_as_user("systemd-run", "--user", "--quiet", "--scope", runner, "run", "/bin/true")
    assert process.returncode == 2 and "has not delegated" in process.stderr


def test_memory_limit_does_not_stop_a_unit_that_has_only_the_runner(stockade, subject):
    requests = [{"argv": [str(subject), "touch", "64"]}, {"argv": [str(subject), "sleep", "3000"]}]
    command = stockade.build_command("batch", "--memory", "16M", *HIGH_CPU_LIMIT)
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    process = run_command("systemd-run", "--wait", "--pipe", *command, input=lines)
    verdicts = [json.loads(line)["verdict"] for line in process.stdout.splitlines()]
    assert verdicts == ["memory-limit", "ok"] and "oom-kill" not in process.stderr, process


def test_callers_share_one_unit_until_clean(stockade, subject):
    assert stockade("clean").returncode == 0 and not RUNS_CGROUP.exists()
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: stockade.run_program(subject).verdict, range(6))) == {"ok"}
    invocation = get_unit_property(RUNS_UNIT, "InvocationID")
    check_command("systemctl", "daemon-reload")
    assert (
        stockade.run_program(subject, "touch", "64", options=["--memory=16M"]).verdict
        == "memory-limit"
    )
    assert get_unit_property(RUNS_UNIT, "InvocationID") == invocation != ""
    assert stockade("clean").returncode == 0 and not RUNS_CGROUP.exists()
    assert get_unit_property(RUNS_UNIT, "ActiveState") == "inactive"


def test_stopping_the_unit_does_not_affect_runs(stockade, subject, tmp_path):
    os.mkfifo(tmp_path / "input")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options = ["--wall-time", "300s", *HIGH_CPU_LIMIT]
    with subprocess.Popen(stockade.build_command("batch", *options), **pipes) as batch:

        def send_request(**fields):
            print(json.dumps({"argv": ["/bin/cat"], **fields}), file=batch.stdin, flush=True)

        with (tmp_path / "input").open("r+b", buffering=0) as fifo:
            send_request(stdin=fifo.name, stdout=str(tmp_path / "output"))
            fifo.write(b"started")
            wait_or_fail(
                lambda: (tmp_path / "output").exists() and (tmp_path / "output").read_text()
            )
            assert stockade("clean").returncode == 0
            assert get_unit_property(RUNS_UNIT, "ActiveState") == "active"
            check_command("systemctl", "stop", RUNS_UNIT)
        assert json.loads(batch.stdout.readline())["verdict"] == "ok"
        for _ in range(3):
            send_request()
            assert json.loads(batch.stdout.readline())["verdict"] == "ok"
    assert stockade("clean").returncode == 0 and not RUNS_CGROUP.exists()


def test_service_unit_stays_active_after_a_memory_limit(bin_dir):
    unit = (REPOSITORY / "runner/service/deploy/stockaded.service").read_text()
    Path("/etc/systemd/system/stockaded.service").write_text(unit.replace("/usr/bin", str(bin_dir)))
    settings = "SANDBOX_SHARED_SECRET=change-me\nPORT=8081\nSTOCKADE_MEMORY=32M\n"
    Path("/etc/stockaded.env").write_text(settings)
    check_command("systemctl", "daemon-reload")
    check_command("systemctl", "start", "stockaded")
    invocation = get_unit_property("stockaded", "InvocationID")
    response = post_exec_request(8081, "head -c 200M /dev/zero | tail")
    assert "verdict=memory-limit" in response.headers["Stockade-Result"]
    assert post_exec_request(8081, "sleep 2; echo alive").json()["stdout"] == "alive\n"
    assert get_unit_property("stockaded", "InvocationID") == invocation
    assert list(CGROUP_ROOT.glob("system.slice/stockaded.service/stockade-[0-9]*"))
    check_command("systemctl", "stop", "stockaded")


# ---- Host settings ----


@pytest.mark.parametrize("script", ["kill -SEGV $$", "ulimit -c 0; kill -ABRT $$"])
def test_crash_does_not_start_the_core_dump_helper(stockade, script):
    guest.CRASH_LOG.write_text("")
    run_command("sh", "-c", script)
    assert guest.CRASH_LOG.read_text().startswith("sh "), (
        "the unconfined control must start the helper"
    )
    guest.CRASH_LOG.write_text("")
    run = stockade.run_program("sh", "-c", script, options=["--profile", "shell", *HIGH_CPU_LIMIT])
    assert (run.verdict, guest.CRASH_LOG.read_text()) == ("runtime-error", "") and run.signal


def test_run_fails_if_the_core_dump_helper_cannot_be_disabled(stockade, subject):
    prefix = ["prlimit", "--core=0", "setpriv", "--bounding-set=-sys_resource"]
    process = run_command(*prefix, *stockade.build_command("run", subject))
    assert process.returncode == 2 and "core dumps" in process.stderr


def test_coredump_filter_is_empty_if_core_pattern_is_a_socket(stockade):
    pattern = Path("/proc/sys/kernel/core_pattern")
    original = pattern.read_text()
    pattern.write_text("@/run/no-listener")
    try:
        run = stockade.run_program(
            "cat", "/proc/self/coredump_filter", options=["--profile", "shell"]
        )
    finally:
        pattern.write_text(original)
    assert run.stdout == b"00000000\n", run


def test_program_does_not_inherit_oom_killer_exemption(stockade, subject):
    options = ["--memory", "16M", *HIGH_CPU_LIMIT]
    run = stockade.run_program(
        subject,
        "touch",
        "64",
        options=options,
        preexec_fn=lambda: OOM_SCORE_ADJ.write_text("-1000"),
    )
    assert (run.verdict, run.signal) == ("memory-limit", signal.SIGKILL), run
    score_run = stockade.run_program(
        "cat",
        OOM_SCORE_ADJ,
        options=["--profile=shell"],
        preexec_fn=lambda: OOM_SCORE_ADJ.write_text("-1000"),
    )
    assert score_run.stdout == b"0\n"
