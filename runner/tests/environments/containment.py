"""Containment cases as one shell script, which needs only a static busybox.

Each case runs once with `stockade run`, on a reused slot, and once in a batch. The canary files are
in the script's working directory. A "-control" case disables all layers, and must reach its canary.
"""

import json
import shlex
import shutil
from dataclasses import dataclass

LAYERS = ["seccomp", "landlock", "mount", "network", "pid", "ipc", "user", "cgroup", "rlimit"]
MIB = 1 << 20


@dataclass(frozen=True)
class ContainmentCase:
    """In `steps` and in the values of `options`, "@" stands for the script's directory."""

    steps: str
    options: dict
    expected_verdict: str
    expected_output: str = ""
    expected_limits_hit: tuple = ()


SHELL_PROFILE = {"profile": "shell"}
CASES = {
    "hello": ContainmentCase("print hello", {}, "ok", "hello\n"),
    "memory": ContainmentCase("touch 64", {"memory": "16M"}, "memory-limit", "", ("memory",)),
    "after-memory": ContainmentCase("touch 8", {"memory": "16M"}, "ok"),
    "small": ContainmentCase("reserve 64", {"memory": "16M"}, "ok"),
    "child-memory": ContainmentCase(
        "child touch 64", {**SHELL_PROFILE, "memory": "16M"}, "memory-limit", "", ("memory",)
    ),
    "box-memory": ContainmentCase(
        "file a 40000000", {"memory": "16M"}, "memory-limit", "", ("memory",)
    ),
    "cpu": ContainmentCase(
        "child spin 20000",
        {**SHELL_PROFILE, "cpu_time": "100ms"},
        "cpu-time-limit",
        "",
        ("cpu-time",),
    ),
    "wall": ContainmentCase(
        "sleep 50000", {"wall_time": "100ms"}, "wall-time-limit", "", ("wall-time",)
    ),
    "output": ContainmentCase("write 1 99", {"output": "3"}, "output-limit", "xxx", ("output",)),
    "forks": ContainmentCase(
        "orphans 40",
        {**SHELL_PROFILE, "processes": "8"},
        "runtime-error",
        "EAGAIN\n",
        ("processes",),
    ),
    "orphans": ContainmentCase("orphans 7", {**SHELL_PROFILE, "processes": "8"}, "ok"),
    "fork": ContainmentCase("thread-fork", {}, "forbidden-syscall"),
    "read-control": ContainmentCase("cat @/secret", {"without": "all"}, "ok", "secret\n"),
    "read": ContainmentCase("cat @/secret", {}, "runtime-error", "ENOENT\n"),
    "read-landlock": ContainmentCase(
        "cat @/secret", {"without": "mount"}, "runtime-error", "EACCES\n"
    ),
    "read-mount": ContainmentCase(
        "cat @/secret", {"without": "landlock"}, "runtime-error", "ENOENT\n"
    ),
    "read-private": ContainmentCase("cat @/key", {"ro": "@/key"}, "ok", "key\n"),
    "write-ro": ContainmentCase("file @/secret 1", {"ro": "@/secret"}, "runtime-error", "EROFS\n"),
    "write-rw": ContainmentCase(
        "file @/private/a 2 cat @/private/a", {"rw": "@/private"}, "ok", "xx"
    ),
    "link-rw": ContainmentCase(
        "symlink a @/private/b", {"rw": "@/private"}, "runtime-error", "EPERM\n"
    ),
    "network": ContainmentCase(
        "connect 0", {"without": "seccomp,landlock"}, "runtime-error", "ENETUNREACH\n"
    ),
    "descriptors": ContainmentCase("show fds", {}, "ok", "0\n1\n2\n"),
    "write-state": ContainmentCase("file /tmp/a 1", {}, "ok"),
    "read-state": ContainmentCase("cat /tmp/a", {}, "runtime-error", "ENOENT\n"),
}

SCRIPT_PROLOGUE = """set -eu
cd {directory}
mkdir out
mkdir -m 700 private
echo secret >secret
chmod 666 secret
echo key >key
chmod 600 key
{prefix} ./stockade doctor --layers --json >out/doctor || true
"""
SCRIPT_EPILOGUE = """{prefix} ./stockade batch --jobs 1 <requests >out/batch || true
for process in /proc/[0-9]*; do
    if [ "$process/exe" -ef subject ]; then echo "$process"; fi
done >out/survivors
{prefix} ./stockade clean >out/clean
"""


def write_files(directory, target_directory, stockade_path, subject, command_prefix=""):
    """Write `script` and its inputs into `directory`.

    `target_directory` is the path of `directory` in the environment that runs the script.
    `command_prefix` precedes each stockade command.
    """

    def expand_path(text):
        return text.replace("@", str(target_directory))

    directory.mkdir(exist_ok=True)
    shutil.copy(stockade_path, directory / "stockade")
    shutil.copy(subject, directory / "subject")
    script = SCRIPT_PROLOGUE.format(
        directory=shlex.quote(str(target_directory)), prefix=command_prefix
    )
    request_lines = ""
    for name, case in CASES.items():
        argv = ["./subject", *map(expand_path, case.steps.split())]
        options = {"wall_time": "60s", "cpu_time": "30s", **case.options}
        options = {key: expand_path(value) for key, value in options.items()}
        arguments = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        arguments += ["--result", f"out/{name}.json", "--stdout", f"out/{name}.run", "--", *argv]
        script += f"{command_prefix} ./stockade run {shlex.join(arguments)} 9<secret || true\n"
        request = {"id": name, "argv": argv, "stdout": f"out/{name}.batch", **options}
        request_lines += json.dumps(request) + "\n"
    (directory / "requests").write_text(request_lines)
    (directory / "script").write_text(script + SCRIPT_EPILOGUE.format(prefix=command_prefix))


def verify_results(output_directory, *, shared_uid, cgroup_version=None):
    """Assert that the files that the script wrote to `output_directory` are as expected."""

    def read_output(filename):
        return (output_directory / filename).read_text()

    doctor = json.loads(read_output("doctor"))
    assert doctor["ok"] and all(layer["supported"] for layer in doctor["layers"]), doctor
    assert cgroup_version in (None, doctor["host"]["cgroup"])
    batch_lines = read_output("batch").splitlines()
    results_by_command = {
        "run": {name: json.loads(read_output(f"{name}.json")) for name in CASES},
        "batch": {result["id"]: result for result in map(json.loads, batch_lines)},
    }
    for command, results in results_by_command.items():
        for name, case in CASES.items():
            result = results[name]
            output = read_output(f"{name}.{command}")
            actual = (result["verdict"], output, tuple(result["limits_hit"]))
            expected = (case.expected_verdict, case.expected_output, case.expected_limits_hit)
            assert actual == expected, (command, name, actual, result)
        assert (results["hello"]["layers"], results["hello"]["shared_uid"]) == (LAYERS, shared_uid)
        assert 7 * MIB < results["after-memory"]["memory_bytes"] < 10 * MIB, results["after-memory"]
        assert results["small"]["memory_bytes"] < 2 * MIB, results["small"]
    assert read_output("survivors") == ""
    assert read_output("clean").startswith("removed ")
