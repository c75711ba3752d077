"""stockaded as a subject: commands through /exec, and code in a leased Python interpreter."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from stockade_audit.commands.bench.subjects import http
from stockade_audit.commands.bench.subjects.base import (
    BenchmarkJob,
    BenchmarkSubject,
    SubjectReport,
    Worker,
)
from stockade_audit.commands.bench.subjects.stockade import StockadeBuild
from stockade_audit.commands.bench.timer import DriverConfig, TimerRecord
from stockade_audit.core.results import TargetInfo
from stockade_audit.targets.service.deployment import Deployment


class ExecSubject(BenchmarkSubject):
    info = TargetInfo(
        name="stockaded /exec",
        configuration={
            "request": "POST /exec on N persistent connections, each in an empty workspace"
        },
    )

    def __init__(self, build: StockadeBuild) -> None:
        self._build = build
        self._server_program = build.runner.resolve().with_name("stockaded")

    def find_unsupported_reason(self, job: BenchmarkJob) -> str | None:
        if not self._server_program.exists():
            return "no stockaded is installed with the runner"
        return "it has no standard input" if job.input else None

    def _build_request(self, deployment: Deployment, job: BenchmarkJob) -> str:
        headers = {"Authorization": deployment.client.shared_secret}
        # Without id-mapped mounts, as on tmpfs before Linux 6.3, runs cannot share a workspace.
        workspace = tempfile.mkdtemp(dir=deployment.workspaces)
        return http.format_post_request("/exec", {"cmd": job.argv, "cwd": workspace}, headers)

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        directory, program = workers[0].files.workdir, workers[0].job.argv[0]
        deployment = Deployment(directory)
        variables = deployment.settings | self._build.variables
        if not program.startswith("/usr/"):
            variables["STOCKADE_PATHS"] = program
        port = deployment.client.port
        with http.run_server([self._server_program], port, directory, variables):
            requests = [[self._build_request(deployment, worker.job)] for worker in workers]
            yield DriverConfig("http", requests, [str(port)])

    def parse_record(self, record: TimerRecord) -> SubjectReport:
        result = http.parse_json_response(record)
        verdict = "runtime-error" if result["exitCode"] else "ok"
        return SubjectReport(verdict=verdict, output=result["stdout"].encode())


class WarmPythonSubject(ExecSubject):
    """Runs CODE in an interpreter that is already running. The job must be `python3 -c CODE`."""

    info = TargetInfo(
        name="stockaded /kernel/execute",
        configuration={"request": "POST /kernel/execute on a lease whose Python has started"},
    )

    def _build_request(self, deployment: Deployment, job: BenchmarkJob) -> str:
        lease = deployment.client.acquire(deployment.client.grant())
        return http.format_post_request("/kernel/execute", {"lease": lease, "code": job.argv[-1]})

    def parse_record(self, record: TimerRecord) -> SubjectReport:
        result = http.parse_json_response(record)
        verdict = "ok" if result["ok"] else "runtime-error"
        return SubjectReport(verdict=verdict, output=result.get("stdout", "").encode())
