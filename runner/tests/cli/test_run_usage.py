"""The command line of `stockade run`: its errors, its result and its log."""

import json
import os
import pty
import re
import subprocess

import pytest

LAYERS = ["seccomp", "landlock", "mount", "network", "pid", "ipc", "user", "cgroup", "rlimit"]
COMMANDS = ["run", "batch", "interact", "doctor", "profile", "clean"]


def assert_usage_error(process, *expected_substrings):
    """Assert exit status 2, no stdout, and one error line with all of `expected_substrings`."""
    message = process.stderr.decode()
    assert (process.returncode, process.stdout) == (2, b""), message
    assert message.startswith("stockade: ") and message.count("\n") == 1, message
    assert all(substring in message for substring in expected_substrings), message


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--cpu-time 1", "unit"),
        ("--cpu-time -1s", "--cpu-time"),
        ("--cpu-time 0s", "--cpu-time"),
        ("--wall-time 99999999999999999999s", "--wall-time"),
        ("--memory 12Q", "12Q"),
        ("--memory 99999999999999G", "--memory"),
        ("--memory=", "empty"),
        ("--memory --stack 1M", "--memory needs a value"),
        ("--processes 1.5", "--processes"),
        ("--cpu x", "--cpu"),
        ("--cpu 99999999999", "--cpu"),
        ("--cpu 1000", "core"),
        ("--env NAME", "K=V"),
        ("--env =x", "K=V"),
        ("--without secomp", "secomp"),
        ("--without pid,", "unknown layer"),
        ("--copy-out name", "NAME=FILE"),
        ("--copy-in /missing/file", "/missing/file"),
        ("--copy-in /", "/"),
        ("--stdin /missing/file", "/missing/file"),
        ("--stdin /", "directory"),
        ("--stdout /missing/file", "/missing/file"),
        ("--result /missing/file", "/missing/file"),
        ("--log /missing/file", "/missing/file"),
        ("--ro /missing/file", "/missing/file"),
        ("--rw /missing/file", "/missing/file"),
        ("--workdir /missing", "/missing"),
        ("--profile missing", "missing"),
        ("--log-level loud", "loud"),
        ("--log-level info", "--log FILE"),
        ("--result -", "--stdout"),
        ("--result-fd 1", "--stdout"),
        ("--result-fd 3", "descriptor 3"),
        ("--jobs 2", "does not apply"),
        ("--mem 1M", "unknown option --mem"),
        ("-m 1M", "unknown option -m"),
    ],
)
def test_invalid_option_prints_one_error_and_runs_nothing(
    stockade, subject, options, expected_message
):
    process = stockade("run", *options.split(), "--", subject, "print", "ran")
    if expected_message == "--stdout":
        assert json.loads(process.stdout)["verdict"] == "sandbox-error"
        process.stdout = b""
    assert_usage_error(process, expected_message)


@pytest.mark.parametrize(
    "command_line",
    ["", "walk", "run", "run --", "clean x", "doctor --all", "profile", "profile show"],
)
def test_invalid_command_prints_one_error(stockade, command_line):
    assert_usage_error(stockade(*command_line.split()))


def test_error_message_has_no_control_characters(stockade):
    process = stockade("run", "--", "/missing/\x1b[2J\nstockade: ok\x9b")
    assert_usage_error(process, "/missing/?[2J?stockade")
    assert b"\xc2\x9b" not in process.stderr


def test_usage_error_replaces_a_stale_result(stockade, subject, tmp_path):
    result = tmp_path / "result"
    result.write_text('{"verdict": "ok"}' + " " * 999 + "x")
    assert_usage_error(stockade("run", "--speed", "9", "--result", result, "--", subject))
    assert "--speed" in json.loads(result.read_text())["error"]


def test_error_is_valid_json_for_any_bytes_in_a_path(stockade):
    run = stockade.run_program(os.fsdecode(b'/missing/"\\\x01\xff' + b"\xc3\xa9" * 100))
    assert (run.exit_status, run.verdict) == (2, "sandbox-error")
    assert '/missing/"\\' in run.error


@pytest.mark.parametrize("content", [None, b"", b"not a program", b"#!/missing\n", b"\x7fELF\2\1"])
def test_start_failure_is_a_sandbox_error(stockade, tmp_path, content):
    program = tmp_path / "program"
    if content is not None:
        program.write_bytes(content)
        program.chmod(0o755)
    run = stockade.run_program(program)
    assert (run.exit_status, run.verdict, run.exit_code) == (2, "sandbox-error", None)
    assert str(program) in run.error


def test_result_has_every_field(stockade, subject):
    result = stockade.run_program(subject).result
    measurements = [result.pop(key) for key in ("cpu_time_us", "wall_time_us", "memory_bytes")]
    assert all(measurement > 0 for measurement in measurements) and result.pop("wait_time_us") >= 0
    assert result == {
        "schema": 1,
        "verdict": "ok",
        "exit_code": 0,
        "signal": None,
        "violation": None,
        "layers": LAYERS,
        "limits_hit": [],
        "broken_pipe": False,
        "shared_uid": False,
        "error": None,
    }


def test_summary_goes_to_stderr_without_a_result_option(stockade, subject):
    process = stockade("run", subject, "print", "hello", "exit", "3")
    assert (process.returncode, process.stdout) == (1, b"hello\n")
    assert re.fullmatch(rb"stockade: runtime-error \(exit 3, cpu .* KiB\)\n", process.stderr)


def test_result_can_be_written_to_stdout(stockade, subject, tmp_path):
    output_path = tmp_path / "out"
    process = stockade(
        "run", "--result", "-", f"--stdout={output_path}", "--", subject, "print", "--help"
    )
    assert (json.loads(process.stdout)["verdict"], process.stderr) == ("ok", b"")
    assert output_path.read_text() == "--help\n"


@pytest.mark.parametrize("output", ["--result", "--log"])
@pytest.mark.parametrize(
    "options_template",
    [
        "--stdout {file}",
        "--stderr {directory}/./f",
        "--stdout {directory}/hard",
        "--rw {directory}",
        "--rw {file}",
        "--rw {directory}/..",
        "--copy-out x={file}",
    ],
)
def test_program_cannot_write_to_the_result_or_log(
    stockade, subject, tmp_path, output, options_template
):
    directory = tmp_path / "d"
    directory.mkdir()
    file = directory / "f"
    file.touch()
    (directory / "hard").hardlink_to(file)
    options = options_template.format(file=file, directory=directory).split()
    process = stockade(
        "run", output, file, *options, "--", subject, "print", "ran", "eprint", "ran"
    )
    assert_usage_error(process)
    assert "ran\n" not in file.read_text()


@pytest.mark.parametrize("options", ["--stdout /dev/stdout", "--stdout /dev/null"])
def test_result_cannot_share_a_pipe_with_the_program(stockade, subject, options):
    arguments = [
        "run",
        "--result",
        "-",
        *options.split(),
        "--",
        subject,
        "print",
        "x",
        "eprint",
        "x",
    ]
    process = stockade(*arguments, stderr=subprocess.STDOUT)
    assert process.returncode == 2
    assert json.loads(process.stdout.splitlines()[0])["verdict"] == "sandbox-error"


@pytest.mark.parametrize("output", ["--result", "--log", "--stdout", "--stderr"])
def test_input_file_is_not_overwritten(stockade, subject, tmp_path, output):
    input_path = tmp_path / "1.in"
    input_path.write_text("1 2\n")
    assert_usage_error(stockade("run", "--stdin", input_path, output, input_path, "--", subject))
    assert input_path.read_text() == "1 2\n"


def test_stderr_is_prefixed_if_it_shares_a_terminal_with_the_result(stockade, subject):
    controller_fd, terminal_fd = pty.openpty()
    steps = ["eprint", '{"verdict":"ok"}\n\x1b[A\r{', "exit", "1"]
    arguments = ["run", "--result", "-", "--stdout", "/dev/null", "--", subject, *steps]
    assert stockade(*arguments, stdout=terminal_fd, stderr=terminal_fd).returncode == 1
    with os.fdopen(controller_fd, "rb") as controller:
        lines = [controller.readline().rstrip() for _ in range(3)]
    os.close(terminal_fd)
    assert lines[:2] == [b'| {"verdict":"ok"}', b"| ?[A?{"]
    assert json.loads(lines[2])["verdict"] == "runtime-error"


def test_result_write_failure_is_an_error(stockade, subject):
    assert_usage_error(stockade("run", "--result", "/dev/full", "--", subject), "No space")


@pytest.mark.parametrize("closed_fds", [(0,), (1,), (2,), (0, 1, 2)])
def test_closed_standard_descriptors_do_not_corrupt_the_result(
    stockade, subject, tmp_path, closed_fds
):
    result = tmp_path / "result"
    steps = ["cat", "-", "print", "forged", "eprint", "forged"]
    arguments = ["run", "--result", result, "--", subject, *steps]
    process = stockade(*arguments, preexec_fn=lambda: [os.close(fd) for fd in closed_fds])
    assert (process.returncode, json.loads(result.read_text())["verdict"]) == (0, "ok")


@pytest.mark.parametrize("layer", [*LAYERS, "all", "pid,IPC"])
def test_result_lists_the_active_layers(stockade, subject, layer):
    run = stockade.run_program(subject, "print", "hello", options=["--without", layer])
    assert (run.verdict, run.stdout) == ("ok", b"hello\n"), run
    disabled = LAYERS if layer == "all" else layer.lower().split(",")
    assert run.layers == [name for name in LAYERS if name not in disabled]


def test_log_level_filters_messages(stockade, subject, tmp_path):
    for level in ("debug", "error"):
        stockade.run_program(subject, options=["--log", tmp_path / level, "--log-level", level])
    assert "INFO" in (tmp_path / "debug").read_text()
    assert (tmp_path / "error").read_text() == ""


def test_log_goes_to_stderr_without_a_log_file(stockade, subject):
    run = stockade.run_program(subject, options=["--log-level", "info", "--stderr", "/dev/null"])
    assert run.verdict == "ok" and b"INFO" in run.stderr


def test_errors_are_logged_with_newlines_escaped(stockade, subject, tmp_path):
    log = tmp_path / "log"
    stockade.run_program("/missing\nforged", options=["--log", log, "--log-level", "error"])
    stockade.run_program(subject, options=["--log", log, "--profile", "missing\nforged"])
    assert ["ERROR" in line for line in log.read_text().splitlines()] == [True, True]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_in_the_help_is_in_the_manuals(stockade, pytestconfig, command):
    process = stockade(command, "--help")
    assert process.returncode == 0 and process.stdout.startswith(
        b"Usage: stockade " + command.encode()
    )
    options = re.findall(r"^  (--[a-z-]+)", process.stdout.decode(), re.MULTILINE)
    assert "--help" in options
    for page in ("docs/runner.md", "docs/man/stockade.1"):
        text = (pytestconfig.rootpath / page).read_text().replace("\\-", "-")
        assert [option for option in options if option not in text] == [], page


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("ba", "batch"),
        ("run --wall", "--wall-time"),
        ("run --profile she", "shell"),
        ("run --without pid,net", "pid,network"),
        ("profile export native --format o", "oci"),
    ],
)
def test_bash_completion_expands_the_last_word(stockade, pytestconfig, arguments, expected):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _stockade; echo "${COMPREPLY[@]}" """
    completion = pytestconfig.rootpath / "runner/cli/stockade.bash"
    command = ["bash", "-c", script, "-", completion, stockade.path, *arguments.split()]
    assert subprocess.check_output(command, text=True) == expected + "\n"
