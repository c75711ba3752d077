"""The checks in ci/ can fail, and the scripts reject invalid arguments before doing any work."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

CI_DIRECTORY = Path(__file__).resolve().parent.parent
CONTROL_FLOW_OPTION = {"x86_64": "-fcf-protection=", "aarch64": "-mbranch-protection="}[
    platform.machine()
]
HARDENING_FLAGS = [
    *("-O2", "-g", "-fPIE", "-fstack-protector-strong", "-fstack-clash-protection"),
    CONTROL_FLOW_OPTION + ("full" if platform.machine() == "x86_64" else "standard"),
    *("-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-Wl,-z,relro,-z,now,-z,noexecstack"),
]
PROGRAM_SOURCE = (
    '#include <stdio.h>\nint main(int argc, char **argv) { return printf("%d", argc); }'
)


def run_command(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def check_hardening(directory, *flags):
    binary = directory / "program"
    compilation = run_command(
        "gcc", "-xc", "-", "-o", binary, *HARDENING_FLAGS, *flags, input=PROGRAM_SOURCE
    )
    assert compilation.returncode == 0, compilation.stderr
    return run_command(CI_DIRECTORY / "check-hardening", "--static", binary)


def test_check_hardening_accepts_a_hardened_binary(tmp_path):
    process = check_hardening(tmp_path, "-static-pie")
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize(
    ("flags", "missing_feature"),
    [
        ("-static -no-pie", "position independence"),
        ("-pie", "static linking"),
        ("-static-pie -Wl,-z,norelro", "read-only relocations"),
        ("-static-pie -Wl,-z,lazy", "immediate binding"),
        ("-static-pie -Wl,-z,execstack", "a non-executable stack"),
        ("-static-pie -fno-stack-protector", "-fstack-protector-strong"),
        ("-static-pie -fno-stack-clash-protection", "-fstack-clash-protection"),
        (f"-static-pie {CONTROL_FLOW_OPTION}none", "-fcf-protection"),
        ("-static-pie -U_FORTIFY_SOURCE", "_FORTIFY_SOURCE"),
        ("-static-pie -s", "GCC's debug information"),
    ],
)
def test_check_hardening_names_each_missing_feature(tmp_path, flags, missing_feature):
    process = check_hardening(tmp_path, *flags.split())
    assert process.returncode == 1
    assert f"lacks {missing_feature}" in process.stderr


@pytest.mark.parametrize("stage", ["lnit", "", "lint unit", "../build"])
def test_rejects_unknown_stage(stage):
    process = run_command(CI_DIRECTORY / "test", stage)
    assert process.returncode == 2
    assert "the stages are: lint" in process.stderr


def test_only_missing_packages_are_listed(tmp_path):
    list_directory = tmp_path / "ci" / "packages"
    list_directory.mkdir(parents=True)
    (list_directory / "some.txt").write_bytes(
        b"# a comment\n\nbash\r\nawk # virtual\nabsent-a | dpkg\nabsent-b\r\nabsent-c | absent-d"
        b"\nsh: absent-e\nabsent-command: absent-f\nabsent-command: dpkg"
    )
    script = 'source "$0"; repo_root=$1; list_missing_packages some'
    process = run_command("bash", "-c", script, CI_DIRECTORY / "common.sh", tmp_path)
    assert process.stdout.splitlines() == ["absent-b", "absent-c | absent-d", "absent-f"]


def write_tool(path, version):
    """Write a stub executable that prints `version`."""
    path.write_text(f"#!/bin/sh\necho {version}\n")
    path.chmod(0o755)


def require_toolchain(tool_directory):
    """Call common.sh's require_toolchain with `tool_directory` first in PATH, and print $cc."""
    script = 'source "$0"; PATH=$1:$PATH; require_toolchain; echo "$cc"'
    environment = {
        name: value for name, value in os.environ.items() if name not in ("CC", "PYTHON")
    }
    return run_command(
        "bash", "-c", script, CI_DIRECTORY / "common.sh", tool_directory, env=environment
    )


@pytest.mark.parametrize(
    ("commands", "version", "message"),
    [
        (["gcc", "gcc-16"], "9.5.0", "needs GCC 16 or later"),
        (["cmake"], "cmake version 4.3.11", "needs CMake 4.4 or later"),
        (["python3", "python3.15"], "Python 3.9.2", "needs Python 3.15 or later"),
    ],
)
def test_rejects_an_old_tool_with_a_one_line_remedy(tmp_path, commands, version, message):
    for command in commands:
        write_tool(tmp_path / command, version)
    process = require_toolchain(tmp_path)
    [line] = process.stderr.splitlines()
    assert process.returncode == 2 and message in line and line.endswith("ci/install-toolchain")
    assert f"{tmp_path / commands[0]} is {version.split()[-1]}" in line


def test_selects_a_versioned_compiler_if_the_default_is_old(tmp_path):
    write_tool(tmp_path / "gcc", "12.2.0")
    write_tool(tmp_path / "gcc-16", "16.1.0")
    assert require_toolchain(tmp_path).stdout == f"{tmp_path}/gcc-16\n"


@pytest.mark.parametrize(("sudo_uid", "is_restored"), [("0", True), ("61000", False)])
def test_caller_path_is_restored_after_sudo_if_the_caller_owns_the_scripts(
    tmp_path, sudo_uid, is_restored
):
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    script = 'source "$0"; echo "$PATH"'
    command = [
        "sudo",
        "env",
        f"SUDO_UID={sudo_uid}",
        "bash",
        "-c",
        script,
        CI_DIRECTORY / "common.sh",
    ]
    path = run_command(*command, env=environment).stdout.split(":")
    assert "/usr/bin" in path and (str(tmp_path) in path) == is_restored
