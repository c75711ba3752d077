"""Stockade as a subject, through its command line, batch mode and library."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stockade_audit.commands.bench.subjects.base import (
    BenchmarkJob,
    BenchmarkSubject,
    SubjectReport,
    Worker,
)
from stockade_audit.commands.bench.timer import BenchmarkRunError, DriverConfig, TimerRecord
from stockade_audit.core.errors import UsageError
from stockade_audit.core.results import LAYERS, TargetInfo
from stockade_audit.targets.base import hash_file

_UNLIMITED = 2**64 - 1  # STOCKADE_UNLIMITED in stockade.h
_INHERITED_VARIABLES = ("STOCKADE_CGROUP", "STOCKADE_CONFIG")


@dataclass(frozen=True)
class StockadeBuild:
    """A `stockade` program, and the directory for the state of its slots."""

    runner: Path
    state_directory: Path

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables that the runner needs."""
        inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        return {"STOCKADE_STATE_DIR": str(self.state_directory)} | inherited

    def _run_command(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self.runner, *arguments],
                env=os.environ | self.variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise UsageError(f"cannot run {self.runner}: {error.strerror}") from error

    def remove_idle_slots(self) -> None:
        if (completed := self._run_command("clean")).returncode:
            raise BenchmarkRunError(f"stockade clean failed: {completed.stderr}")

    def build_info(self, name: str, invocation: str) -> TargetInfo:
        """Describe the subject `name`. `invocation` describes how it calls this build."""
        return TargetInfo(
            name=name,
            version=self._run_command("--version").stdout.strip(),
            runner_hash=hash_file(self.runner),
            configuration={"command": invocation},
        )


def _build_options(worker: Worker) -> dict[str, str]:
    """Return the options that the command line and batch mode share, by their batch key."""
    job = worker.job
    return {
        "profile": job.profile,
        "cpu_time": f"{job.cpu_time_ms}ms",
        "wall_time": f"{job.wall_time_ms}ms" if job.wall_time_ms else "none",
        "memory": str(job.memory_bytes),
        "output": str(job.output_bytes),
        "stdin": str(worker.files.input),
        "stdout": str(worker.files.output),
        "stderr": os.devnull,
    }


class _StockadeSubject(BenchmarkSubject):
    reports_usage = True

    def __init__(
        self, build: StockadeBuild, name: str, invocation: str, disabled_layers: Sequence[str] = ()
    ) -> None:
        self.build = build
        self.disabled_layers = disabled_layers
        self.info = build.build_info(name, invocation)

    def parse_record(self, record: TimerRecord) -> SubjectReport:
        result = json.loads(record.report)
        if result["verdict"] == "sandbox-error":
            raise BenchmarkRunError(result["error"])
        # The timer's library driver reports only the number of layers.
        layer_count = result["layer_count"] if "layer_count" in result else len(result["layers"])
        if layer_count != (expected_count := len(LAYERS) - len(self.disabled_layers)):
            raise BenchmarkRunError(f"{layer_count} layers were active, expected {expected_count}")
        return SubjectReport(
            verdict=result["verdict"],
            output=record.output,
            cpu_time_us=result["cpu_time_us"],
            wait_time_us=result.get("wait_time_us"),
            memory_bytes=result["memory_bytes"],
        )


class CliSubject(_StockadeSubject):
    def __init__(
        self, build: StockadeBuild, name: str = "stockade run", disabled_layers: Sequence[str] = ()
    ) -> None:
        invocation = "stockade run, with limits, three stream files and --result -"
        super().__init__(build, name, invocation, disabled_layers)

    def _build_arguments(self, worker: Worker) -> list[str | Path]:
        arguments: list[str | Path] = [os.devnull, worker.files.report, self.build.runner, "run"]
        for key, value in _build_options(worker).items():
            arguments += [f"--{key.replace('_', '-')}", value]
        for path in worker.job.read_only_paths:
            arguments += ["--ro", path]
        if self.disabled_layers:
            arguments += ["--without", ",".join(self.disabled_layers)]
        return [*arguments, "--result", "-", "--", *worker.job.argv]

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        worker_arguments = [self._build_arguments(worker) for worker in workers]
        yield DriverConfig("cli", worker_arguments, variables=self.build.variables)


class BatchSubject(_StockadeSubject):
    def __init__(self, build: StockadeBuild, name: str = "stockade batch") -> None:
        super().__init__(build, name, "stockade batch --jobs N, with N concurrent requests")

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        requests = []
        for index, worker in enumerate(workers):
            job = worker.job
            request = {"id": index, "argv": job.argv, "ro": list(map(str, job.read_only_paths))}
            requests.append([json.dumps(request | _build_options(worker))])
        command: list[str | Path] = [self.build.runner, "batch", "--jobs", str(len(workers))]
        yield DriverConfig("batch", requests, command, self.build.variables)


class LibrarySubject(_StockadeSubject):
    def __init__(self, build: StockadeBuild) -> None:
        invocation = "stockade_run in libstockade.so, with prepare_ahead"
        super().__init__(build, "stockade library", invocation)
        prefix = build.runner.resolve().parent.parent
        candidates = [*prefix.glob("lib*/libstockade.so*"), *prefix.glob("lib/*/libstockade.so*")]
        self._library_path = min(candidates, default=None)

    def find_unsupported_reason(self, job: BenchmarkJob) -> str | None:
        return None if self._library_path else "no libstockade.so is installed with the runner"

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        (job,) = (worker.job for worker in workers)
        wall_time_us = job.wall_time_ms * 1000 if job.wall_time_ms else _UNLIMITED
        limits = (job.cpu_time_ms * 1000, wall_time_us, job.memory_bytes, job.output_bytes)
        arguments = [job.profile, *map(str, limits), *job.argv]
        prepare_ahead = "1"
        yield DriverConfig(
            "library", [arguments], [str(self._library_path), prepare_ahead], self.build.variables
        )
