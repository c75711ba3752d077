"""The state that a program inherits, its access to host files, and cleanup after a run."""

import os
import shutil
import signal
import socket
import stat
import subprocess
import uuid
from pathlib import Path

import pytest


def test_streams_are_inherited_unless_redirected(stockade, subject):
    run = stockade.run_program(subject, "cat", "-", "eprint", "warning", input=b"\0\xff" * 300_000)
    assert (run.stdout, run.stderr) == (b"\0\xff" * 300_000, b"warning\n")


def test_stdout_and_stderr_to_one_file_keep_their_order(stockade, subject, tmp_path):
    output_path = tmp_path / "out"
    output_path.write_text("stale " * 999)
    steps = ["print", "1", "eprint", "2"] * 50
    stockade.run_program(
        subject, *steps, options=["--stdout", output_path, "--stderr", output_path]
    )
    assert output_path.read_text() == "1\n2\n" * 50


def test_program_cannot_write_to_its_stdin_file(stockade, subject, tmp_path):
    input_path = tmp_path / "1.in"
    input_path.write_text("1 2\n")
    input_path.chmod(0o666)
    steps = ["write", "0", "3", "file", "/proc/self/fd/0", "3"]
    stockade.run_program(subject, *steps, options=["--profile", "shell", "--stdin", input_path])
    assert input_path.read_text() == "1 2\n"


def test_no_descriptor_variable_or_signal_state_is_inherited(stockade, subject):
    def modify_signal_state():
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM, signal.SIGRTMAX})

    with subject.open() as extra_file:
        run = stockade.run_program(
            *[subject, "show", "fds", "show", "signals", "show", "env"],
            options=["--env", "A=b=c", "--env", "HOME=/x", "--env", "E=1", "--env", "E="],
            env={**os.environ, "SECRET": "1"},
            pass_fds=[extra_file.fileno()],
            preexec_fn=modify_signal_state,
        )
    lines = run.stdout.decode().splitlines()
    assert run.verdict == "ok" and lines[:3] == ["0", "1", "2"]
    variables = [line for line in lines[3:] if not line.startswith(("PATH=", "LANG="))]
    assert sorted(variables) == ["A=b=c", "E=", "HOME=/x"]


@pytest.mark.parametrize("parent_directory", ["/tmp", "/dev/shm", "/var/tmp", "/run"])
def test_private_executable_is_visible_but_its_siblings_are_not(
    stockade, subject, parent_directory
):
    if os.statvfs(parent_directory).f_flag & os.ST_NOEXEC:
        parent_directory = "/var/tmp"
    directory = Path(parent_directory, f"stockade test {uuid.uuid4()}")
    directory.mkdir(0o700)
    try:
        shutil.copyfile(subject, directory / "a.out")
        (directory / "a.out").chmod(0o700)
        (directory / "1.ans").write_text("42")
        (directory / "link").symlink_to("a.out")
        for program in (directory / "a.out", "./a.out", "./link"):
            run = stockade.run_program(
                program, "show", "cwd", "cat", directory / "1.ans", cwd=directory
            )
            assert run.stdout == b"/box\nENOENT\n", run
    finally:
        shutil.rmtree(directory)


def test_private_files_work_on_a_file_system_without_id_mapped_mounts(stockade, subject, tmp_path):
    script = """mount -t ramfs none "$PWD" && cd "$PWD" && umask 077 && cp "$2" a.out && echo 1 >in
        mkdir rw && "$1" run --wall-time 60s --ro in --rw rw --workdir "$PWD" \
            ./a.out cat in file rw/out 2 file in 1; cat in rw/out; stat -c %u rw/out"""
    command = ["unshare", "--mount", "sh", "-c", script, "-", stockade.path, subject]
    assert subprocess.check_output(command, cwd=tmp_path) == b"1\nEROFS\n1\nxx0\n"


def test_bare_name_is_searched_and_script_interpreter_is_visible(stockade, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\necho script\n")
    script.chmod(0o755)
    assert stockade.run_program("echo", "hello").stdout == b"hello\n"
    assert stockade.run_program(script, options=["--profile", "shell"]).stdout == b"script\n"


@pytest.mark.parametrize(
    "path_template", ["{directory}/data", "{directory}/data/", "data", "./data/../data", "data/f"]
)
def test_read_only_path_is_readable_but_not_writable(stockade, subject, tmp_path, path_template):
    (tmp_path / "data").mkdir(0o777)
    file = tmp_path / "data/f"
    file.write_text("text\n")
    file.chmod(0o666)
    options = ["--ro", path_template.format(directory=tmp_path)]
    run = stockade.run_program(
        subject, "cat", file, "file", file, "1", options=options, cwd=tmp_path
    )
    assert run.stdout in (b"text\nEROFS\n", b"text\nEACCES\n"), run
    assert file.read_text() == "text\n"


@pytest.mark.parametrize("mode", [0o700, 0o755, 0o2775, 0o1777])
def test_directory_of_any_mode_can_be_writable(stockade, subject, tmp_path, mode):
    tmp_path.chmod(mode)
    options = ["--rw", tmp_path, "--workdir", tmp_path]
    for _ in range(2):  # the second run must be able to replace the first one's file
        assert (
            stockade.run_program(subject, "file", "created", "5", options=options).verdict == "ok"
        )
    created = tmp_path / "created"
    assert (created.read_text(), created.stat().st_uid) == ("xxxxx", os.getuid())
    assert stat.S_IMODE(tmp_path.stat().st_mode) == mode


@pytest.mark.parametrize("order", [1, -1])
def test_read_only_path_inside_a_writable_path_is_not_writable(stockade, subject, tmp_path, order):
    (tmp_path / "tests").mkdir()
    options = [f"--ro={tmp_path}/tests", f"--rw={tmp_path}"][::order]
    stockade.run_program(
        subject, "file", tmp_path / "a", "1", "file", tmp_path / "tests/b", "1", options=options
    )
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "tests"]


@pytest.mark.parametrize("without", [[], ["--without", "seccomp"]])
def test_program_cannot_create_a_symlink_in_a_writable_path(stockade, subject, tmp_path, without):
    run = stockade.run_program(
        subject, "symlink", "target", tmp_path / "link", options=["--rw", tmp_path, *without]
    )
    assert (run.exit_code, list(tmp_path.iterdir())) == (100, [])


def test_program_cannot_set_set_id_bits(stockade, subject, tmp_path):
    created = tmp_path / "created"
    run = stockade.run_program(
        subject, "file", created, "1", "chmod", created, "06755", options=["--rw", tmp_path]
    )
    assert (run.stdout, created.stat().st_mode & 0o6000) == (b"EPERM\n", 0)


def test_scratch_limit_applies_to_writable_directories(stockade, subject, tmp_path):
    steps = [
        word for i in range(40) for word in ("file", f"{tmp_path}/{i}", "500000", "sleep", "20")
    ]
    run = stockade.run_program(subject, *steps, options=["--rw", tmp_path, "--scratch", "1M"])
    assert run.verdict == "output-limit" and "scratch" in run.limits_hit


@pytest.mark.parametrize(
    "option", ["--stdout=", "--stderr=", "--result=", "--log=", "--copy-out=a="]
)
def test_output_is_not_written_through_a_symlink(stockade, subject, tmp_path, option):
    link_target = tmp_path / "link_target"
    link_target.write_text("unchanged")
    (tmp_path / "link").symlink_to(link_target)
    process = stockade("run", f"{option}{tmp_path}/link", "--", subject, "file", "a", "1")
    assert (process.returncode, link_target.read_text()) == (2, "unchanged")


def test_files_are_copied_in_and_out(stockade, subject, tmp_path):
    for name in ("input.txt", "n=1", "7.in"):
        (tmp_path / name).write_text(name + "\n")
        (tmp_path / name).chmod(0o600)
    (tmp_path / "absent").write_text("stale")
    options = "--copy-in input.txt --copy-in n=1 --copy-in test=7.in"
    options += " --copy-out output.txt=answer --copy-out missing=absent"
    steps = "cat input.txt cat n=1 cat test file input.txt 1 file output.txt 3 exit 1"
    run = stockade.run_program(subject, *steps.split(), options=options.split(), cwd=tmp_path)
    assert (run.exit_code, run.stdout) == (1, b"input.txt\nn=1\n7.in\n"), run
    files = [(tmp_path / name).read_text() for name in ("answer", "absent", "input.txt")]
    assert files == ["xxx", "", "input.txt\n"]


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("a", "symlink {directory}/secret a"),
        ("d/secret", "symlink {directory} d"),
        ("a", "mkdir a"),
    ],
)
def test_copy_out_reads_only_regular_files_in_the_box(stockade, subject, tmp_path, name, steps):
    (tmp_path / "secret").write_text("secret")
    output_path = tmp_path / "out"
    run = stockade.run_program(
        subject,
        *steps.format(directory=tmp_path).split(),
        options=["--copy-out", f"{name}={output_path}"],
    )
    assert run.verdict != "sandbox-error", "a program must not be able to cause a sandbox-error"
    assert output_path.read_text() == ""


@pytest.mark.parametrize("option", ["--copy-in", "--copy-out"])
def test_rejects_copy_name_outside_the_box(stockade, subject, tmp_path, option):
    (tmp_path / "f").touch()
    run = stockade.run_program(subject, options=[option, f"../x={tmp_path}/f"])
    assert run.verdict == "sandbox-error" and "../x" in run.error


def test_program_cannot_connect_to_host_loopback(stockade, subject):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        steps = ["connect", listener.getsockname()[1]]
        assert (
            stockade.run_program(subject, *steps, options=["--without", "seccomp"]).exit_code == 100
        )
        assert stockade.run_program(subject, *steps, options=["--without", "all"]).verdict == "ok"


def test_no_process_outlives_the_run(stockade, subject, process_tracker):
    run = stockade.run_program(
        subject, "print", process_tracker.marker, "orphans", "20", options=["--profile", "shell"]
    )
    assert (run.verdict, process_tracker.find_pids()) == ("ok", [])


@pytest.mark.parametrize(
    "signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
)
def test_no_process_outlives_the_runner(
    stockade, subject, process_tracker, tmp_path, signal_number
):
    result = tmp_path / "result"
    steps = ["orphans", "5", "print", process_tracker.marker, "sleep", "90000"]
    options = ["--profile", "shell", "--wall-time", "none", "--result", result]
    command = stockade.build_command("run", *options, "--", subject, *steps)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as runner:
        runner.stdout.readline()
        assert len(process_tracker.find_pids()) > 5
        runner.send_signal(signal_number)
    if signal_number in (signal.SIGINT, signal.SIGTERM):
        assert (runner.returncode, process_tracker.find_pids()) == (1, [])
        assert '"verdict":"cancelled"' in result.read_text()
    assert process_tracker.wait_for_exit(timeout_s=20) == []
    assert stockade.run_program(subject).verdict == "ok"


def test_concurrent_runs_have_different_uids(stockade, subject):
    command = stockade.build_command("run", "--wall-time=60s", subject, "show", "ids", "cat", "-")
    runners = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)
    ]
    uids = {int(runner.stdout.readline()) for runner in runners}
    for runner in runners:
        runner.communicate()
    assert len(uids) == 4 and 0 not in uids
