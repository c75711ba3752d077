"""Fixtures for the tests of the C programs, which are in $STOCKADE_BUILD_DIR/bin."""

import contextlib
import json
import os
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

from stockade_audit.core.deadline import wait_until
from stockade_audit.isolation import cgroups

REPOSITORY = Path(__file__).resolve().parents[2]
COMMAND_TIMEOUT_S = 120  # reached only if a command hangs


@dataclass(frozen=True)
class StockadeRun:
    """A finished `stockade run`. The keys of `result` are also attributes, as in `run.verdict`."""

    exit_status: int
    stdout: bytes
    stderr: bytes
    result: dict

    def __getattr__(self, name):
        try:
            return self.result[name]
        except KeyError:
            raise AttributeError(name) from None


class StockadeCli:
    """Invokes the `stockade` executable. `popen_options` are passed to `subprocess.run`."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, **popen_options):
        """Run `stockade` with `arguments`, capturing its output as bytes."""
        if "input" not in popen_options:
            popen_options.setdefault("stdin", subprocess.DEVNULL)
        popen_options.setdefault("stdout", subprocess.PIPE)
        popen_options.setdefault("stderr", subprocess.PIPE)
        return subprocess.run(
            self.build_command(*arguments), timeout=COMMAND_TIMEOUT_S, **popen_options
        )

    def build_command(self, *arguments):
        return [str(argument) for argument in (self.path, *arguments)]

    def run_program(self, *argv, options=(), **popen_options):
        """Run `argv` with `stockade run`. The wall time limit is 60 s unless `options` sets it."""
        with tempfile.TemporaryFile() as result_file:
            result_fd = result_file.fileno()
            popen_options["pass_fds"] = [result_fd, *popen_options.get("pass_fds", ())]
            default_options = ["--result-fd", result_fd, "--wall-time", "60s"]
            process = self("run", *default_options, *options, "--", *argv, **popen_options)
            result_file.seek(0)
            result = json.load(result_file)
        return StockadeRun(process.returncode, process.stdout, process.stderr, result)

    def run_batch(self, requests, options=()):
        """Return the results of `stockade batch` for `requests`, in order of completion."""
        lines = "".join(json.dumps(request, default=str) + "\n" for request in requests)
        process = self("batch", "--wall-time", "60s", *options, input=lines.encode())
        return [json.loads(line) for line in process.stdout.splitlines()]


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("STOCKADE_BUILD_DIR", REPOSITORY / "build")).resolve()


@pytest.fixture(scope="session")
def bin_dir(build_dir):
    return build_dir / "bin"


@pytest.fixture(scope="session")
def stockade(bin_dir):
    path = bin_dir / "stockade"
    if not path.exists():
        pytest.fail(f"{path} is missing; run ci/build, or set STOCKADE_BUILD_DIR")
    return StockadeCli(path)


@pytest.fixture(scope="session")
def subject(build_dir):
    """The path of a static program that executes the steps in its arguments; see subject.c."""
    return build_dir / "tests" / "subject"


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    """A function that compiles C `source` with extra `flags`, and returns the executable's path."""

    def compile_source(source, *flags):
        program = tmp_path_factory.mktemp("program") / "a.out"
        command = ["gcc", "-D_GNU_SOURCE", "-O1", "-x", "c", "-", "-o", program, *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return program

    return compile_source


class CgroupTree(NamedTuple):
    root: cgroups.Cgroup  # has no process, so that it can have children with controllers
    leaf: cgroups.Cgroup  # a child of root, for the processes that the test starts


@pytest.fixture
def cgroup_tree():
    """A temporary cgroup beneath that of the test process."""
    root = (
        cgroups.prepare_parent_cgroup().get_child(f"test-{uuid.uuid4().hex}").create_directories()
    )
    root.enable_controllers()
    yield CgroupTree(root, root.get_child("shell").create_directories())
    root.remove_recursively()


class ProcessTracker:
    """Finds the live processes that have the unique string `marker` in their command line."""

    def __init__(self):
        self.marker = uuid.uuid4().hex

    def find_pids(self):
        pids = []
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.marker.encode() in (path / "cmdline").read_bytes():
                    pids.append(int(path.name))
        return pids

    def wait_for_exit(self, timeout_s):
        """Wait up to `timeout_s` for every marked process to exit. Return the remaining pids."""
        wait_until(lambda: not self.find_pids(), timeout_s, interval_s=0.02)
        return self.find_pids()


@pytest.fixture
def process_tracker():
    return ProcessTracker()
