"""Tests discovery of common toolchain installations. attacks/discovery has the hostile cases."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GARBAGE_ALLOCATING_JAVA = """
import java.nio.file.*;
public class Main {
    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("/tmp/file"), "loads java.nio");
        byte[][] live = new byte[100][];
        for (int i = 0; i < 1500; i++)
            live[i % 100] = new byte[1 << 20];
        System.out.println(3);
    }
}"""
GARBAGE_ALLOCATING_NODE = (
    "const live = []; for (let i = 0; i < 1500; i++) live[i % 100] = new Array(1 << 17).fill(i);"
    "console.log(3)"
)
HIGH_CPU_LIMIT = ["--cpu-time", "60s"]


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def prepend_path(*directories):
    return os.environ | {"PATH": ":".join([*map(str, directories), os.environ["PATH"]])}


def create_compiler(prefix):
    """Install `prefix`/bin/cc, which copies a file from `prefix`/lib to ./used and runs gcc."""
    (prefix / "lib/gcc").mkdir(parents=True)
    (prefix / "lib/gcc/data").write_text("from the prefix\n")
    (prefix / "private").touch()
    return write_script(prefix / "bin/cc", f'cat {prefix}/lib/gcc/data >used\nexec gcc "$@"')


def get_compile_options(directory):
    directory.mkdir(exist_ok=True)
    return ["--profile", "compile", "--rw", directory, "--workdir", directory]


@pytest.mark.parametrize(
    "wrapper_text",
    [
        'exec {prefix}/bin/cc "$@"',
        'top="$(cd "$(dirname "$0")/.." && pwd)"\nexec "$top/opt/bin/cc" "$@"',
        'export PATH={prefix}/bin:$PATH\nexec cc "$@"',
        'if [ -n "$1" ]; then\n  exec env {prefix}/bin/cc "$@"\nfi',
    ],
)
def test_rustc_links_through_compiler_wrapper(stockade, tmp_path, wrapper_text):
    create_compiler(tmp_path / "opt")
    write_script(tmp_path / "bin/cc", wrapper_text.format(prefix=tmp_path / "opt"))
    options = get_compile_options(tmp_path / "work")
    (tmp_path / "work/main.rs").write_text("fn main() {}")
    environment = prepend_path(tmp_path / "bin")
    run = stockade.run_program("rustc", "main.rs", options=options, env=environment)
    assert run.verdict == "ok", run
    assert (tmp_path / "work/used").read_text() == "from the prefix\n"
    private_run = stockade.run_program(
        "ls", tmp_path / "opt/private", options=options, env=environment
    )
    assert private_run.verdict == "runtime-error"


def test_symlinked_wrapper_resolves_its_own_directory(stockade, tmp_path):
    create_compiler(tmp_path / "opt")
    text = 'exec "$(dirname "$(readlink -f "$0")")/bin/cc" "$@"'
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/cc").symlink_to(write_script(tmp_path / "opt/wrapper", text))
    options = get_compile_options(tmp_path / "work")
    run = stockade.run_program(
        "cc", "--version", options=options, env=prepend_path(tmp_path / "bin")
    )
    assert (run.verdict, (tmp_path / "work/used").read_text()) == ("ok", "from the prefix\n")


def test_request_variable_cannot_select_wrapper_target(stockade, tmp_path):
    write_script(tmp_path / "python3", 'exec "${REAL:-/usr/bin/python3}" "$@"')
    options = ["--profile", "python", "--env", "REAL=/bin/true"]
    run = stockade.run_program("python3", options=options, env=prepend_path(tmp_path))
    assert run.verdict == "sandbox-error"


@pytest.mark.parametrize("scenario", ["trusted", "other-owner", "also-requested"])
def test_every_jdk_on_search_path_receives_jvm_options(stockade, tmp_path, scenario):
    java = write_script(tmp_path / "jdk/bin/java", 'echo "$@"')
    write_script(tmp_path / "jdk/lib/modules", "")
    if scenario == "other-owner":
        os.chown(tmp_path / "jdk", 61000, 61000)
    options = ["--profile", "shell", *(["--ro", tmp_path] if scenario == "also-requested" else [])]
    run = stockade.run_program(
        "sh", "-c", "java Main", options=options, env=prepend_path(java.parent)
    )
    assert b"HeapSizeLimit=200m" in run.stdout and run.stdout.endswith(b" Main\n"), run


def test_inlines_simple_wrapper_when_profile_forbids_exec(stockade, tmp_path):
    interpreter = Path(sys.executable).resolve()
    write_script(tmp_path / "python3", f'export GREETING=hello\nexec {interpreter} -B "$@"')
    code = "import os, sys; print(os.environ['GREETING'], sys.orig_argv[1], sys.base_prefix)"
    options = ["--profile", "python"]
    run = stockade.run_program("python3", "-c", code, options=options, env=prepend_path(tmp_path))
    assert run.stdout.decode().split() == ["hello", "-B", str(Path(sys.base_prefix).resolve())], run


def test_wrapper_with_control_flow_is_sandbox_error(stockade, tmp_path):
    write_script(tmp_path / "python3", f'cd / && exec {sys.executable} "$@"')
    run = stockade.run_program(
        "python3", options=["--profile", "python"], env=prepend_path(tmp_path)
    )
    assert run.verdict == "sandbox-error" and "interpreter" in run.error


def test_hides_non_toolchain_script_on_search_path(stockade, tmp_path):
    script = write_script(tmp_path / "python-deploy", "TOKEN=secret /usr/bin/python3")
    run = stockade.run_program(
        "cat", script, options=["--profile", "shell"], env=prepend_path(tmp_path)
    )
    assert (run.verdict, run.stdout) == ("runtime-error", b"")


@pytest.mark.parametrize("tool", ["gcc", "g++", "python3", "node", "rustc", "javac"])
def test_script_runs_same_tool_version_as_caller(stockade, tool):
    expected = subprocess.check_output([tool, "--version"], cwd="/")
    run = stockade.run_program("sh", "-c", f"{tool} --version", options=["--profile", "shell"])
    assert (run.stdout, run.stderr) == (expected, b""), run


@pytest.mark.parametrize(
    ("venv_options", "path_entry", "run_options"),
    [([], "bin", []), (["--copies"], "bin", []), ([], ".//bin/", []), ([], "bin", ["--rw", "."])],
)
def test_script_uses_virtual_environment_on_search_path(
    stockade, tmp_path, venv_options, path_entry, run_options
):
    command = [sys.executable, "-m", "venv", "--without-pip", *venv_options, tmp_path]
    subprocess.run(command, check=True)
    argv = ["sh", "-c", "python3 -c 'import sys; print(sys.prefix)'"]
    environment = prepend_path(f"{tmp_path}/{path_entry}")
    run = stockade.run_program(
        *argv, options=["--profile=shell", *run_options], env=environment, cwd=tmp_path
    )
    assert run.stdout.decode() == f"{tmp_path}\n", run


def test_venv_base_outside_search_path_is_sandbox_error(stockade, tmp_path):
    for file in ("base/bin/python", "base/lib/python3/os.py"):
        write_script(tmp_path / file, "")
    python = write_script(tmp_path / "venv/bin/python", f"cat {tmp_path}/base/lib/python3/os.py")
    (tmp_path / "venv/pyvenv.cfg").write_text(f"home = {tmp_path}/base/bin\n")
    hidden_run = stockade.run_program(python, options=["--profile", "shell"])
    assert hidden_run.verdict == "sandbox-error" and f"{tmp_path}/base/lib" in hidden_run.error
    exposed_run = stockade.run_program(
        python, options=["--profile", "shell", "--ro", tmp_path / "base"]
    )
    assert exposed_run.verdict == "ok"


def test_python_loads_time_zone_data(stockade):
    code = "import zoneinfo; print(zoneinfo.ZoneInfo('Asia/Tokyo'))"
    run = stockade.run_program("python3", "-c", code, options=["--profile", "python"])
    assert run.stdout == b"Asia/Tokyo\n", run


def test_go_compiles_package_missing_from_read_only_cache(stockade, tmp_path):
    cache, workdir = tmp_path / "cache", tmp_path / "work"
    cache.mkdir()
    options = [*get_compile_options(workdir), "--env", f"GOCACHE={cache}", "--wall-time", "none"]
    for access_option, program in (
        ("--rw", "func main() {}"),
        ("--ro", 'import "container/list"\nfunc main() { list.New() }'),
    ):
        (workdir / "main.go").write_text(f"package main\n{program}\n")
        run = stockade.run_program(
            "go", "build", "main.go", options=[*options, access_option, cache]
        )
        assert run.verdict == "ok", run


@pytest.mark.parametrize("java", ["java", os.path.realpath(shutil.which("java"))])
def test_jvm_started_by_script_stays_within_memory_limit(stockade, tmp_path, java):
    (tmp_path / "Main.java").write_text(GARBAGE_ALLOCATING_JAVA)
    script = f"javac -d . {tmp_path}/Main.java && {java} Main"
    options = ["--profile", "shell", "--ro", tmp_path, *HIGH_CPU_LIMIT]
    run = stockade.run_program("bash", "-c", script, options=options)
    assert (run.verdict, run.stdout, run.stderr) == ("ok", b"3\n", b""), run


def test_script_heap_options_override_profile_defaults(stockade):
    script = "java -Xms512m -Xmx600m -XX:+UseG1GC -XX:+PrintCommandLineFlags -version"
    run = stockade.run_program("bash", "-c", script, options=["--profile", "shell"])
    assert run.verdict == "ok" and f"MaxHeapSize={600 << 20}".encode() in run.stdout, run


def test_node_started_by_script_stays_within_memory_limit(stockade):
    options = ["--profile", "shell", *HIGH_CPU_LIMIT]
    run = stockade.run_program(
        "bash", "-c", f"node -e '{GARBAGE_ALLOCATING_NODE}'", options=options
    )
    assert (run.verdict, run.stdout, run.stderr) == ("ok", b"3\n", b""), run


def test_toolchains_false_hides_toolchains(stockade, tmp_path):
    compiler = create_compiler(tmp_path / "opt")
    profile = tmp_path / "plain.yaml"
    for setting, expected_verdict in (("true", "ok"), ("false", "runtime-error")):
        profile.write_text(f"version: 1\nextends: shell\ntoolchains: {setting}\n")
        environment = prepend_path(compiler.parent)
        run = stockade.run_program("ls", compiler, options=["--profile", profile], env=environment)
        assert run.verdict == expected_verdict


def test_batch_distrusts_directory_while_request_makes_it_writable(stockade, tmp_path):
    compiler = create_compiler(tmp_path / "opt")
    write_script(tmp_path / "bin/cc", f'exec {compiler} "$@"')
    request = {"argv": ["ls", str(compiler)], "profile": "shell"}
    requests = [request, request | {"rw": [str(tmp_path / "bin")]}, request]
    lines = "".join(json.dumps(entry) + "\n" for entry in requests).encode()
    process = stockade("batch", input=lines, env=prepend_path(tmp_path / "bin"))
    verdicts = [json.loads(line)["verdict"] for line in process.stdout.splitlines()]
    assert verdicts == ["ok", "runtime-error", "ok"]


def test_doctor_checks_each_toolchain_and_reports_broken_ones(stockade, tmp_path):
    write_script(tmp_path / "gcc", "cat /missing/specs")
    write_script(tmp_path / "go", "touch main")
    process = stockade("doctor", "--json", env=prepend_path(tmp_path))
    report = json.loads(process.stdout)
    findings = {finding["name"]: finding for finding in report["toolchains"]}
    assert (process.returncode, report["ok"], report["together"]["supported"]) == (1, False, True)
    assert "/missing/specs" in findings["gcc"]["error"] and findings["gcc"]["remedy"]
    assert {name for name, finding in findings.items() if finding["supported"]} == {
        *("g++", "clang", "clang++", "rustc", "javac", "python3", "node")
    }
