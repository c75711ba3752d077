"""`stockade-audit learn`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from seccomp_samples import NATIVE_ABI, make_syscall

from stockade_audit import cli
from stockade_audit.commands.learn import trace
from stockade_audit.core import paths

PYTHON = "/usr/bin/python3"
requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="the runner's slots require root")


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_learn(script, *options, stdin=""):
    Path("job.py").write_text(script)
    return subprocess.run(
        [sys.executable, "-m", "stockade_audit", "learn", *options, "--", PYTHON, "job.py"],
        input=stdin,
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": str(paths.PACKAGE_DIR.parent)},
    )


def run_under_profile(profile, script="job.py"):
    command = [paths.find_program("stockade"), "run", "--profile", profile, "--wall-time", "60s"]
    command += ["--ro", Path(script).absolute(), "--stdout", "stdout", "--result", "-", "--"]
    process = subprocess.run(
        [*command, PYTHON, Path(script).absolute()], stdin=subprocess.DEVNULL, capture_output=True
    )
    return json.loads(process.stdout)["verdict"], Path("stdout").read_text()


def get_widened_subjects(profile):
    cli.main(["review", profile, "--against", "python", "--out", "out"])
    return {
        change["subject"] for change in json.loads(Path("out/review.json").read_text())["widened"]
    }


@requires_root
def test_learned_profile_is_sufficient_minimal_and_passes_audit(tmp_path):
    Path("data [1].txt").write_text("7")
    script = f"""
import os, threading
threading.Thread(target=os.getpid).start()
print(os.write(os.memfd_create("m"), b"abc"), open("{tmp_path}/data [1].txt").read(), flush=True)
try: os.getxattr("/usr/lib", "user.x")
except OSError: pass
"""
    assert run_learn(script, "--out", "learned.yaml").returncode == 0
    assert run_under_profile("python")[0] == "runtime-error"
    assert run_under_profile("learned.yaml") == ("ok", "3 7\n")
    assert get_widened_subjects("learned.yaml") == {
        "memfd_create",
        f"{tmp_path}/job.py",
        rf"{tmp_path}/data \[1].txt",
    }
    selection = "inspection/mounts or sweep/native or network/udp or benign/threads"
    assert cli.main(["run", "--profile", "learned.yaml", "-k", selection]) == 0


@requires_root
def test_traces_children_and_flags_risky_calls():
    child = "import socket; socket.socket(socket.AF_INET, socket.SOCK_DGRAM)"
    process = run_learn(
        f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}], check=True)"
    )
    assert process.returncode == 0, process.stderr
    assert "RISKY (high): socket lets a program open IPv4 sockets" in process.stderr
    assert "# RISKY (high): socket" in process.stdout
    Path("learned.yaml").write_text(process.stdout)
    assert run_under_profile("learned.yaml")[0] == "ok"
    Path("other.py").write_text("import socket; socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)")
    assert run_under_profile("learned.yaml", "other.py")[0] == "forbidden-syscall"


@requires_root
def test_replays_stdin_in_confined_runs_and_raises_limits():
    process = run_learn("x = b'x' * (int(input()) << 20)", stdin="300\n")
    assert (process.returncode, "  memory: 1G\n" in process.stdout) == (0, True), process.stderr


@requires_root
def test_keeps_path_that_affects_only_stdout(tmp_path):
    Path("optional.txt").touch()
    process = run_learn("import os; print(os.path.exists('optional.txt'))")
    assert f"  - {tmp_path}/optional.txt\n" in process.stdout
    assert f"--workdir {tmp_path}" in process.stderr


@requires_root
def test_strict_kills_unused_calls():
    assert run_learn("print(1)", "--strict", "--out", "learned.yaml").returncode == 0
    assert run_under_profile("learned.yaml") == ("ok", "1\n")
    Path("other.py").write_text("import os; os.mkdir('d')")
    assert run_under_profile("python", "other.py")[0] == "ok"
    assert run_under_profile("learned.yaml", "other.py")[0] == "forbidden-syscall"


@requires_root
def test_exits_3_if_workload_fails_under_draft(tmp_path):
    Path("results").mkdir()
    Path("results/log").touch()
    script = f"open('{tmp_path}/results/log', 'r+').write('x')"
    process = run_learn(script)
    assert process.returncode == 3
    assert f"It wrote in {tmp_path}/results" in process.stderr
    assert run_learn(script, "--rw", "results").returncode == 0


def test_exits_3_if_traced_workload_fails():
    process = run_learn("raise SystemExit(4)")
    assert (process.returncode, "ended with status 4" in process.stderr) == (3, True)


def test_lists_unused_rules():
    rules = [
        {"names": ["getppid", "acct"], "action": "SCMP_ACT_ALLOW"},
        {"names": ["swapon"], "action": "SCMP_ACT_ALLOW"},
        {"names": ["reboot"], "action": "SCMP_ACT_KILL"},
        *(
            {
                "name": "umask",
                "action": "SCMP_ACT_ALLOW",
                "args": [{"op": "SCMP_CMP_EQ", "value": value}],
            }
            for value in (7, 8)
        ),
    ]
    Path("p.json").write_text(json.dumps({"defaultAction": "SCMP_ACT_ERRNO", "syscalls": rules}))
    process = run_learn("import os; os.getppid(); os.umask(7)", "--unused", "p.json")
    assert process.stdout.splitlines() == [
        "p.json:1 syscalls[0]: partly used: acct",
        "p.json:1 syscalls[1]: never used: swapon",
        "p.json:1 syscalls[4]: never used: umask [arg0 == 8]",
    ]


def test_missing_program_is_usage_error(capsys):
    assert cli.main(["learn", "--", "./absent"]) == 2
    assert "no such executable" in capsys.readouterr().err


def test_parser_joins_interrupted_calls_and_detects_foreign_abi():
    def format_line(thread_id, name, text):
        return f"{thread_id} [{NATIVE_ABI.syscall_numbers[name]:4}] {text}\n"

    lines = [
        format_line(1, "execve", r'execve("\x2f\x61", 0x1, 0x2) = 0'),
        format_line(1, "openat", r'openat(-100<\x2f\x64>, "\x66", 0x41, 0644 <unfinished ...>'),
        format_line(2, "socket", "socket(0x2, 0x1, 0) = -1 EACCES (Permission denied)"),
        format_line(1, "openat", r"<... openat resumed>) = 3<\x2f\x64\x2f\x66>"),
        "2 [ 999] getpid()    = 5\n",
        format_line(2, "read", "read(0, 0x1, 0x1 <unfinished ...>"),
    ]
    parsed = trace.parse_trace(lines, {"socket": (0, 1), "openat": (2, 3)})
    assert parsed.calls == {
        make_syscall("socket", 2, 1): False,
        make_syscall("openat", 0, 0, 0x41, 0o644): True,
        make_syscall("read"): True,
    }
    assert (parsed.read_paths, parsed.written_paths, parsed.foreign_abi_calls) == (
        {Path("/a")},
        {Path("/d/f")},
        {"getpid"},
    )
