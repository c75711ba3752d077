"""Containment without root, and in a container. Each uses a cgroup beneath the test process's."""

import json
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import containment
import pytest

UNPRIVILEGED_UID = 61234
DOCKER_CAPABILITIES = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "NET_RAW",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
]


@pytest.fixture
def public_directory():
    """A temporary directory that every user can read, unlike `tmp_path`."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def run_as_user(command, public_directory, cgroup_tree=None):
    """Run `command` as UNPRIVILEGED_UID, in `cgroup_tree` (delegated to it) if that is given."""
    environment = {
        "PATH": os.environ["PATH"],
        "STOCKADE_STATE_DIR": str(public_directory / "state"),
    }
    os.chown(public_directory, UNPRIVILEGED_UID, UNPRIVILEGED_UID)
    if cgroup_tree and cgroup_tree.root.version == 2:
        environment["STOCKADE_CGROUP"] = str(
            cgroup_tree.root.get_child("runs").create_directories().memory
        )
    for directory in cgroup_tree.root.directories if cgroup_tree else ():
        subprocess.run(
            ["chown", "-R", f"{UNPRIVILEGED_UID}:{UNPRIVILEGED_UID}", directory], check=True
        )
    setpriv_prefix = [
        "setpriv",
        f"--reuid={UNPRIVILEGED_UID}",
        f"--regid={UNPRIVILEGED_UID}",
        "--clear-groups",
    ]
    return subprocess.run(
        [*setpriv_prefix, *command],
        env=environment,
        cwd=public_directory,
        capture_output=True,
        preexec_fn=cgroup_tree.leaf.add_current_process if cgroup_tree else None,
        timeout=300,
    )


@pytest.fixture
def user_namespaces():
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text() == "1\n":
        pytest.skip("AppArmor forbids unprivileged user namespaces")
    if subprocess.run(["unshare", "--user", "true"]).returncode:
        pytest.skip("no user namespace can be created here, as in any chroot")


@pytest.mark.usefixtures("user_namespaces")
def test_containment_without_root(stockade, subject, public_directory, cgroup_tree):
    containment.write_files(public_directory, public_directory, stockade.path, subject)
    process = run_as_user(["sh", "script"], public_directory, cgroup_tree)
    assert process.returncode == 0, process.stderr
    containment.verify_results(public_directory / "out", shared_uid=True)


@pytest.mark.usefixtures("user_namespaces")
def test_user_without_a_delegated_cgroup_must_disable_the_layer(
    stockade, subject, public_directory
):
    containment.write_files(public_directory, public_directory, stockade.path, subject)
    default_run = run_as_user(["./stockade", "run", "./subject", "print", "ran"], public_directory)
    assert (default_run.returncode, default_run.stdout) == (
        2,
        b"",
    ) and b"cgroup" in default_run.stderr
    doctor = run_as_user(["./stockade", "doctor", "--layers", "--json"], public_directory)
    layers = json.loads(doctor.stdout)["layers"]
    assert [layer["name"] for layer in layers if layer["remedy"]] == ["cgroup"]
    run_without_cgroup = run_as_user(
        ["./stockade", "run", "--without=cgroup", "./subject", "print", "ran"], public_directory
    )
    assert (run_without_cgroup.returncode, run_without_cgroup.stdout) == (0, b"ran\n")


def test_reaching_an_ancestor_memory_limit_is_a_sandbox_error(stockade, subject, cgroup_tree):
    root, leaf = cgroup_tree
    root.set_limits(64 << 20, 100)
    environment = {
        **os.environ,
        "STOCKADE_CGROUP": str(root.get_child("runs").create_directories().memory),
    }
    run = stockade.run_program(
        subject, "touch", "128", env=environment, preexec_fn=leaf.add_current_process
    )
    assert (run.exit_status, run.verdict) == (2, "sandbox-error") and "host" in run.error


def run_in_container(bundle, cgroup, script, extra_capabilities):
    """Run `script` as PID 1 of a runc container with Docker's capabilities and masked paths."""
    root = bundle / "rootfs"
    (root / "bin").mkdir()
    (root / "run").mkdir()
    shutil.copy(shutil.which("busybox"), root / "bin")
    subprocess.run([root / "bin/busybox", "--install", root / "bin"], check=True)
    subprocess.run(["runc", "spec"], cwd=bundle, check=True)
    config = json.loads((bundle / "config.json").read_text())
    capabilities = [f"CAP_{name}" for name in (*DOCKER_CAPABILITIES, *extra_capabilities)]
    config["process"] |= {
        "terminal": False,
        "args": ["sh", "-ec", script],
        "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
    }
    config["root"]["readonly"] = False
    name = f"container-{uuid.uuid4().hex}"
    config["linux"]["cgroupsPath"] = name  # relative, so that it is beneath the test's cgroup
    (bundle / "config.json").write_text(json.dumps(config))
    command = ["runc", "--root", bundle / "state", "run", name]
    return subprocess.run(
        command,
        cwd=bundle,
        preexec_fn=cgroup.add_current_process,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )


@pytest.fixture
def script_directory(stockade, subject, tmp_path):
    directory = tmp_path / "rootfs/work"
    directory.parent.mkdir()
    containment.write_files(directory, "/work", stockade.path, subject)
    return directory


def test_containment_in_a_container_with_cap_sys_admin(
    pytestconfig, tmp_path, script_directory, cgroup_tree
):
    page = (pytestconfig.rootpath / "docs/hosts.md").read_text()
    entry_script = page.split("unlocks them:\n\n```sh\n")[1].split("```")[0]
    script = entry_script + "sh /work/script; cat /proc/[0-9]*/stat >/work/processes || true"
    process = run_in_container(tmp_path, cgroup_tree.leaf, script, ["SYS_ADMIN"])
    assert process.returncode == 0, process.stderr
    containment.verify_results(script_directory / "out", shared_uid=False)
    assert ") Z " not in (script_directory / "processes").read_text()


def test_default_container_runs_nothing_and_doctor_prints_remedies(
    tmp_path, script_directory, cgroup_tree
):
    script = "/work/stockade doctor >&2 || /work/stockade run /work/subject print ran"
    process = run_in_container(tmp_path, cgroup_tree.leaf, script, [])
    assert (process.returncode, process.stdout) == (2, b"")
    assert b"--cap-add SYS_ADMIN" in process.stderr and b"remount" in process.stderr
