"""criyle/go-judge as a subject: an HTTP server with a pool of containers."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from stockade_audit.commands.bench.subjects import http
from stockade_audit.commands.bench.subjects.base import (
    BenchmarkJob,
    BenchmarkSubject,
    SubjectReport,
    Worker,
)
from stockade_audit.commands.bench.timer import (
    BASE_VARIABLES,
    BenchmarkRunError,
    DriverConfig,
    TimerRecord,
)
from stockade_audit.core.errors import UsageError
from stockade_audit.isolation import cgroups, linux
from stockade_audit.targets.peers import peer
from stockade_audit.targets.service.client import LOOPBACK

NAME = "go-judge"
_PROGRAM_NAME = "program"  # inside the container
_MAX_OUTPUT_BYTES = 1024  # a longer response is chunked, which stockade-timer does not support
_VERDICT_BY_STATUS = {
    "Accepted": "ok",
    "Time Limit Exceeded": "cpu-time-limit",
    "Memory Limit Exceeded": "memory-limit",
    "Output Limit Exceeded": "output-limit",
    "Nonzero Exit Status": "runtime-error",
    "Signalled": "runtime-error",
}


def _build_run_body(
    job: BenchmarkJob, argv: Sequence[str], **extra_fields: object
) -> dict[str, Any]:
    """Return the body of a POST /run that executes `argv` with the input and limits of `job`."""
    collectors = [{"name": name, "max": _MAX_OUTPUT_BYTES} for name in ("stdout", "stderr")]
    command = {
        "args": argv,
        "env": [f"{name}={value}" for name, value in BASE_VARIABLES.items()],
        "files": [{"content": job.input.decode()}, *collectors],
        "cpuLimit": job.cpu_time_ms * 10**6,
        "clockLimit": (job.wall_time_ms or 10**6) * 10**6,
        "memoryLimit": job.memory_bytes,
        "procLimit": 64,
    }
    return {"cmd": [command | extra_fields]}


def _upload_program(port: int, path: str) -> str:
    """Put `path` in the server's file store, as a compile step would, and return its file id."""
    job = BenchmarkJob(argv=("/bin/true",), expected_output=b"")
    body = _build_run_body(
        job, job.argv, copyIn={_PROGRAM_NAME: {"src": path}}, copyOutCached=[_PROGRAM_NAME]
    )
    with closing(HTTPConnection(LOOPBACK, port, timeout=http.SERVER_TIMEOUT_S)) as connection:
        connection.request("POST", "/run", json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse().read()
    try:
        return str(json.loads(response)[0]["fileIds"][_PROGRAM_NAME])
    except (ValueError, LookupError, TypeError) as error:
        raise BenchmarkRunError(f"cannot upload {path}: {response[:300]!r}") from error


def _build_request(port: int, job: BenchmarkJob) -> str:
    if Path(job.argv[0]).is_relative_to("/usr"):
        body = _build_run_body(job, job.argv)
    else:
        files = {_PROGRAM_NAME: {"fileId": _upload_program(port, job.argv[0])}}
        body = _build_run_body(job, [_PROGRAM_NAME, *job.argv[1:]], copyIn=files)
    return http.format_post_request("/run", body)


def _hide_unmounted_controllers() -> None:
    """Mount a copy of /proc/cgroups that lists only the isolated environment's controllers.

    On cgroup v1, go-judge expects every listed controller to be mounted.
    """
    original, replacement = Path("/proc/cgroups"), Path("/run/cgroups")
    if cgroups.get_version() == 1 and not replacement.exists():
        header, *rows = original.read_text().splitlines(keepends=True)
        mounted_rows = (row for row in rows if row.split()[0] in cgroups.CONTROLLERS)
        replacement.write_text(header + "".join(mounted_rows))
        linux.bind_mount(replacement, original)


class GoJudgeSubject(BenchmarkSubject):
    reports_usage = True

    def __init__(self, explicit_path: Path | None) -> None:
        program = peer.find_peer_program(NAME, explicit_path, NAME, "the go-judge program")
        if "-pre-fork" not in (help_text := peer.query_program(program, "-help")):
            raise UsageError(f"{program} is not go-judge: -help printed {help_text[:100]!r}")
        configuration = {
            "server": "its defaults, with -silent, and -parallelism and -pre-fork at N",
            "cgroups": "memory, pids and CPU accounting",
            "request": "POST /run on N persistent connections; the program is in its file store",
        }
        version = peer.query_program(program, "-version").strip()
        self.info = peer.build_target_info(NAME, program, version, configuration)
        self._server_program = program

    def find_unsupported_reason(self, job: BenchmarkJob) -> str | None:
        if len(job.expected_output or b"") > _MAX_OUTPUT_BYTES:
            return "it returns output inside its JSON response, not in a file"
        if job.expected_verdict == "wall-time-limit":
            return "its wall limit cannot be below its CPU limit"
        return "its default mounts hide the program" if job.read_only_paths else None

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        _hide_unmounted_controllers()
        port, directory = http.find_free_port(), workers[0].files.workdir
        command: list[str | Path] = [
            self._server_program,
            "-silent",
            "-release",
            f"-http-addr={LOOPBACK}:{port}",
            f"-cgroup-prefix=gojudge-{port}",
            f"-parallelism={len(workers)}",
            f"-pre-fork={len(workers)}",
            f"-dir={directory / 'store'}",
        ]
        with http.run_server(command, port, directory):
            requests = [[_build_request(port, worker.job)] for worker in workers]
            yield DriverConfig("http", requests, [str(port)])

    def parse_record(self, record: TimerRecord) -> SubjectReport:
        (result,) = http.parse_json_response(record)
        return SubjectReport(
            verdict=_VERDICT_BY_STATUS[result["status"]],
            output=result["files"]["stdout"].encode(),
            cpu_time_us=result["time"] // 1000,
            memory_bytes=result["memory"],
        )
