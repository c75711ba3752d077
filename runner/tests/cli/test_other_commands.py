"""Tests of `stockade doctor`, `stockade profile` and `stockade clean`."""

import json
import os
import subprocess

import pytest


def test_doctor_reports_every_layer_supported(stockade):
    process = stockade("doctor", "--layers", "--json")
    report = json.loads(process.stdout)
    assert (process.returncode, report["ok"]) == (0, True)
    assert report["host"]["kernel"] == os.uname().release
    assert [layer["supported"] for layer in report["layers"]] == [True] * 9
    assert stockade("doctor", "--layers").stdout.count(b" ok\n") == 10


@pytest.mark.parametrize(
    ("setup_command", "layer", "remedy"),
    [
        ("mount -t tmpfs -o ro none /sys/fs/cgroup;", "cgroup", "mount -t cgroup2"),
        (
            "strace -fo /dev/null -e inject=landlock_create_ruleset:error=EOPNOTSUPP",
            "landlock",
            "lsm=",
        ),
        ("setpriv --bounding-set -sys_admin --inh-caps -sys_admin", "mount", "CAP_SYS_ADMIN"),
    ],
)
def test_unavailable_layer_fails_run_and_doctor_prints_remedy(
    stockade, subject, tmp_path, setup_command, layer, remedy
):
    environment = {**os.environ, "STOCKADE_STATE_DIR": str(tmp_path / "state")}

    def run_without_layer(*arguments):
        prefix = ["unshare", "--mount", "sh", "-c", f'{setup_command} "$@"', "-"]
        command = [*prefix, *stockade.build_command(*arguments)]
        return subprocess.run(command, capture_output=True, env=environment)

    run = run_without_layer("run", subject, "print", "ran")
    doctor = run_without_layer("doctor", "--json")
    stockade("clean", env=environment)
    assert (run.returncode, run.stdout, run.stderr.count(b"\n")) == (2, b"", 1)
    report = json.loads(doctor.stdout)
    checks = {check["name"]: check for check in report["layers"]}
    assert (doctor.returncode, report["ok"], checks[layer]["supported"]) == (1, False, False)
    assert remedy in checks[layer]["remedy"]
    assert checks["seccomp"]["supported"], checks["seccomp"]


def test_doctor_prints_no_layer_remedy_if_every_run_fails(stockade):
    process = stockade("doctor", env={"STOCKADE_STATE_DIR": "/missing/state"})
    assert process.returncode == 1 and b"/missing/state" in process.stdout
    assert process.stdout.count(b"remedy: ") == process.stdout.count(
        b"remedy: fix this error first"
    )


def test_every_listed_profile_can_be_shown(stockade):
    names = stockade("profile", "list").stdout.decode().split()
    assert {"native", "python", "java", "node", "go", "compile", "shell"} <= set(names)
    for name in names:
        assert json.loads(stockade("profile", "show", name, "--json").stdout)["limits"]


@pytest.mark.parametrize("export_format", ["bpf", "oci"])
def test_export_replaces_output_file_only_on_success(stockade, tmp_path, export_format):
    file = tmp_path / "export"
    file.write_bytes(b"x" * 99999)
    options = ["--format", export_format, "--output", file]
    assert stockade("profile", "export", "native", *options).returncode == 0
    assert stockade("profile", "export", *options, "missing").returncode == 2
    assert (
        file.read_bytes()
        == stockade("profile", "export", "native", "--format", export_format).stdout
        != b""
    )


def test_clean_removes_only_idle_slots(stockade, subject, tmp_path):
    environment = {**os.environ, "STOCKADE_STATE_DIR": str(tmp_path / "state")}
    command = stockade.build_command(
        "run", "--wall-time=60s", subject, "print", "ready", "cat", "-"
    )
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    ) as busy_runner:
        busy_runner.stdout.readline()
        for _ in range(5):
            assert stockade.run_program(subject, env=environment).verdict == "ok"
        assert stockade("clean", env=environment).stdout == b"removed 1 idle slot\n"
        busy_runner.communicate()
    assert busy_runner.returncode == 0
    assert stockade("clean", env=environment).stdout == b"removed 1 idle slot\n"
    assert stockade("clean", env=environment).stdout == b"removed 0 idle slots\n"
    assert [path for path in tmp_path.rglob("*") if path.is_mount()] == []
