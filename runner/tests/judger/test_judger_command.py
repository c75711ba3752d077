"""Tests of stockade-judger, with the arguments that QingdaoU's binding and JudgeServer pass."""

import json
import os
import signal
import subprocess

import pytest

SUCCESS, CPU_TIME, REAL_TIME, MEMORY, RUNTIME_ERROR, SYSTEM_ERROR = range(6)
# The users that JudgeServer runs compilers, submissions and special judges as.
COMPILER_UID, SUBMISSION_UID, SPECIAL_JUDGE_UID = 901, 902, 903
RESULT_KEYS = ["cpu_time", "real_time", "memory", "signal", "exit_code", "error", "result"]


def set_owner_and_mode(path, uid, mode):
    os.chown(path, uid, 0)
    path.chmod(mode)
    return path


@pytest.fixture
def submission_directory(tmp_path):
    (tmp_path / "submission").mkdir()
    return set_owner_and_mode(tmp_path / "submission", COMPILER_UID, 0o711)


@pytest.fixture
def run_judger(bin_dir, tmp_path, submission_directory):
    """A function that returns the judger's result, plus the keys "output" and "log"."""

    def invoke_judger(program, *arguments, cwd=submission_directory, **overrides):
        default_output = submission_directory / "1.out"
        options = {
            "max_cpu_time": 30000,
            "max_real_time": 60000,
            "max_memory": 256 << 20,
            "max_stack": 128 << 20,
            "max_output_size": 16 << 20,
            "input_path": "/dev/null",
            "output_path": default_output,
            "error_path": overrides.get("output_path", default_output),
            "log_path": tmp_path / "log",
            "env": "PATH=/usr/bin:/bin",
            "uid": SUBMISSION_UID,
            "gid": SUBMISSION_UID,
            "exe_path": program,
            **overrides,
        }
        judger_arguments = [f"--args={argument}" for argument in arguments]
        judger_arguments += [f"--{name}={value}" for name, value in options.items()]
        process = subprocess.run(
            [bin_dir / "stockade-judger", *judger_arguments], capture_output=True, cwd=cwd
        )
        assert (process.returncode, process.stderr) == (0, b"")
        result = json.loads(process.stdout)
        assert list(result) == RESULT_KEYS
        output = options["output_path"]
        result["output"] = output.read_text() if output.is_file() else None
        result["log"] = (tmp_path / "log").read_text()
        return result

    return invoke_judger


@pytest.mark.parametrize(
    ("steps", "options", "expected"),
    [
        ("sleep 1", {"max_memory": -1}, (SUCCESS, 0, 0)),
        ("touch 9", {"max_memory": 8 << 30}, (SUCCESS, 0, 0)),
        ("exit 25", {}, (RUNTIME_ERROR, 0, 25)),
        (f"raise {signal.SIGUSR1:d}", {}, (RUNTIME_ERROR, signal.SIGUSR1, 0)),
        ("spin 9000", {"max_cpu_time": 50}, (CPU_TIME, signal.SIGKILL, 0)),
        ("sleep 9000", {"max_real_time": 50}, (REAL_TIME, signal.SIGKILL, 0)),
        ("touch 64", {"max_memory": "16MB"}, (MEMORY, signal.SIGKILL, 0)),
        (
            "touch 64",
            {"max_memory": 16 << 20, "memory_limit_check_only": 1},
            (MEMORY, signal.SIGKILL, 0),
        ),
        ("write 1 101", {"max_output_size": 100}, (RUNTIME_ERROR, signal.SIGXFSZ, 0)),
        ("child", {}, (RUNTIME_ERROR, signal.SIGSYS, 0)),
        ("file a 1", {}, (RUNTIME_ERROR, signal.SIGSYS, 0)),
        ("file a 1", {"seccomp_rule": "general"}, (RUNTIME_ERROR, signal.SIGSYS, 0)),
        ("threads 2", {"seccomp_rule": "golang"}, (SUCCESS, 0, 0)),
        ("threads 2", {"seccomp_rule": "node"}, (SUCCESS, 0, 0)),
        ("child", {"seccomp_rule": ""}, (SUCCESS, 0, 0)),
        ("orphans 999", {"seccomp_rule": ""}, (RUNTIME_ERROR, 0, 100)),
    ],
)
def test_verdicts_map_to_result_codes(run_judger, subject, steps, options, expected):
    result = run_judger(subject, *steps.split(), **{"seccomp_rule": "c_cpp", **options})
    assert (result["result"], result["signal"], result["exit_code"]) == expected, result
    assert result["error"] == 0


@pytest.mark.parametrize(
    ("options", "error", "expected_message"),
    [
        ({"max_cpu_time": 0}, -1, "positive"),
        ({"max_stack": -1}, -1, "positive"),
        ({"uid": 1 << 32}, -1, "uid"),
        ({"seccomp_rule": "cobol"}, -6, "cobol"),
        ({"input_path": "/missing"}, -8, "/missing"),
        ({"exe_path": "/missing"}, -10, "/missing"),
        ({"exe_path": "true"}, -10, "true"),
        ({"error_path": "/dev/stdout"}, -2, "result"),
    ],
)
def test_setup_failure_is_a_system_error_and_is_logged(
    run_judger, subject, options, error, expected_message
):
    result = run_judger(subject, **options)
    assert (result["result"], result["error"]) == (SYSTEM_ERROR, error)
    assert expected_message in result["log"]


@pytest.mark.parametrize(
    "command_line", ["", "--max=1", "--exe_path", "--exe_path=x --uid=y", "--exe_path=x y"]
)
def test_invalid_command_line_prints_one_error(bin_dir, command_line):
    process = subprocess.run(
        [bin_dir / "stockade-judger", *command_line.split()], capture_output=True
    )
    assert (process.returncode, process.stdout, process.stderr.count(b"\n")) == (1, b"", 1)


def test_program_stdout_defaults_to_stderr(bin_dir, subject):
    judger_arguments = ["--exe_path", subject, "--args", "show", "--args", "ids"]
    process = subprocess.run([bin_dir / "stockade-judger", *judger_arguments], capture_output=True)
    assert (json.loads(process.stdout)["result"], process.stderr) == (SUCCESS, b"65534\n65534\n")


def test_compiles_runs_and_checks_with_a_special_judge(
    run_judger, subject, submission_directory, tmp_path
):
    source, program, input_path = (
        submission_directory / "main.c",
        submission_directory / "main",
        tmp_path / "1.in",
    )
    source.write_text('#include <stdio.h>\nint main(){int a;scanf("%d",&a);printf("%d\\n",2*a);}')
    input_path.write_text("21\n")
    set_owner_and_mode(source, COMPILER_UID, 0o400)
    result = run_judger(
        "/usr/bin/gcc",
        source,
        "-o",
        program,
        input_path=source,
        output_path=submission_directory / "compiler.out",
        uid=COMPILER_UID,
        gid=COMPILER_UID,
    )
    assert result["result"] == SUCCESS, result

    result = run_judger(
        set_owner_and_mode(program, SUBMISSION_UID, 0o500),
        input_path=input_path,
        seccomp_rule="c_cpp",
    )
    assert (result["result"], result["output"]) == (SUCCESS, "42\n")

    set_owner_and_mode(submission_directory, SPECIAL_JUDGE_UID, 0o711)
    answer = set_owner_and_mode(submission_directory / "1.out", SPECIAL_JUDGE_UID, 0o740)
    result = run_judger(
        subject,
        *["cat", input_path, "cat", answer, "exit", 1],
        seccomp_rule="c_cpp",
        output_path=tmp_path / "spj.out",
        uid=SPECIAL_JUDGE_UID,
        gid=SPECIAL_JUDGE_UID,
    )
    assert (result["exit_code"], result["signal"], result["output"]) == (1, 0, "21\n42\n")


def test_file_io_rule_can_read_and_write_the_output_directory(
    run_judger, subject, submission_directory
):
    directory = submission_directory / "1"
    directory.mkdir()
    set_owner_and_mode(directory, SUBMISSION_UID, 0o711)
    (directory / "input.txt").write_text("input\n")
    result = run_judger(
        subject,
        *["cat", "input.txt", "file", "output.txt", 3],
        cwd=directory,
        output_path=directory / "stdio.txt",
        seccomp_rule="c_cpp_file_io",
    )
    assert (result["output"], (directory / "output.txt").read_text()) == ("input\n", "xxx")


def test_interpreter_can_read_its_script_but_no_sibling(run_judger, submission_directory):
    (submission_directory / "1.ans").write_text("42")
    (submission_directory / "solution.py").write_text(
        f"import os; print(os.path.exists('{submission_directory}/1.ans'))"
    )
    for script in (
        submission_directory / "solution.py",
        "solution.py",
        "../submission/solution.py",
    ):
        result = run_judger("/usr/bin/python3", script, seccomp_rule="general")
        assert (result["result"], result["output"]) == (SUCCESS, "False\n")


def test_empty_rule_does_not_expose_a_directory_of_another_user(
    run_judger, subject, submission_directory
):
    (submission_directory / "1.ans").write_text("42")
    script = "echo x > created; echo x > {0}/created; cat {0}/1.ans"
    result = run_judger("/bin/sh", "-c", script.format(submission_directory))
    assert "No such file" in result["output"] and not (submission_directory / "created").exists()


def test_runs_if_the_working_directory_was_removed(run_judger, subject, tmp_path, monkeypatch):
    (tmp_path / "removed").mkdir()
    monkeypatch.chdir(tmp_path / "removed")
    (tmp_path / "removed").rmdir()
    assert run_judger(subject, "show", "cwd", cwd=None)["output"] == "/box\n"
