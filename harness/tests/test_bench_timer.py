"""stockade-timer and its drivers, with mock commands and servers."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from stockade_audit.commands.bench import timer
from stockade_audit.commands.bench.subjects import http
from stockade_audit.commands.bench.timer import BenchmarkRunError, DriverConfig, WorkerFiles
from stockade_audit.targets.service.client import LOOPBACK

# A batch server that reads two requests and echoes them in reverse order.
REVERSING_SERVER = """
import sys
for first, second in zip(sys.stdin, sys.stdin):
    print(second + first, end="", flush=True)
"""


@pytest.fixture
def workers(tmp_path):
    worker_files = [WorkerFiles(tmp_path / str(index)) for index in range(2)]
    for index, files in enumerate(worker_files):
        files.create_files(b"worker %d" % index)
    return worker_files


def start_shell_timer(workers, *scripts):
    """Start the cli driver with one of the shell `scripts` for each of `workers`."""
    arguments = [
        [files.input, files.output, "/bin/sh", "-c", script]
        for files, script in zip(workers, scripts, strict=True)
    ]
    return timer.start_timer(DriverConfig("cli", arguments), workers)


def test_record_has_output_status_and_time_of_its_worker(workers):
    with start_shell_timer(workers, "cat; sleep 0.05", "cat; exit 3") as process:
        records = process.run_block(6)
    assert {(record.worker_index, record.output, record.status) for record in records} == {
        (0, b"worker 0", 0),
        (1, b"worker 1", 3 << 8),
    }
    assert all(
        record.ended_ns - record.started_ns >= 50e6
        for record in records
        if record.worker_index == 0
    )


def test_truncates_output_and_report_between_runs(workers):
    script = f"mkdir done 2>/dev/null && cat && echo fine >{workers[0].report}"
    with start_shell_timer(workers[:1], script) as process:
        assert [(record.output, record.report) for record in process.run_block(2)] == [
            (b"worker 0", b"fine\n"),
            (b"", b""),
        ]


def test_reaps_orphans_without_counting_them_as_runs(workers):
    script = "(true & echo $!); sleep 0.2"
    with start_shell_timer(workers[:1], script) as process:
        (record,) = process.run_block(1)
        assert record.ended_ns - record.started_ns >= 200e6
        assert not Path(f"/proc/{int(record.output)}").exists()


def test_pauses_between_runs(workers):
    with start_shell_timer(workers[:1], ":") as process:
        first, second = process.run_block(2, pause_us=40_000)
    assert second.started_ns - first.ended_ns >= 40e6


def test_matches_out_of_order_batch_results_to_workers(workers):
    requests = [[json.dumps({"id": index})] for index in range(2)]
    config = DriverConfig("batch", requests, [sys.executable, "-c", REVERSING_SERVER])
    with timer.start_timer(config, workers) as process:
        assert [
            (record.worker_index, json.loads(record.report)["id"])
            for record in process.run_block(2)
        ] == [(1, 1), (0, 0)]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            DriverConfig("cli", [["/dev/null", "/dev/null", "/no/program"]]),
            "/no/program: No such file",
        ),
        (DriverConfig("cli", [["/dev/null"]]), "too few arguments"),
        (DriverConfig("batch", [['{"id":7}']], ["/bin/cat"]), "no valid request id"),
        (DriverConfig("batch", [["{}"]], ["/bin/sh", "-c", "read x"]), "exited without a result"),
        (
            DriverConfig("library", [["native", *"1111", "x"]], ["/no/library.so", "1"]),
            "/no/library.so",
        ),
        (DriverConfig("invalid", [[]]), "unknown driver"),
    ],
)
def test_driver_failure_raises_and_prints_cause(workers, config, message):
    with timer.start_timer(config, workers[:1]) as process:
        with pytest.raises(BenchmarkRunError):
            process.run_block(1)
        assert message in process.read_stderr_tail()


def test_block_times_out(workers, monkeypatch):
    monkeypatch.setattr(timer, "BLOCK_TIMEOUT_S", 0.1)
    with (
        pytest.raises(BenchmarkRunError, match="timed out"),
        start_shell_timer(workers[:1], "exec sleep 600") as process,
    ):
        process.run_block(1)


class EchoHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        response = json.dumps([self.client_address[1], json.loads(body)]).encode()
        self.send_response(201)
        self.send_header("content-length", str(len(response)))
        self.end_headers()
        time.sleep(0.01)
        self.wfile.write(response)

    def log_message(self, *_):
        pass


def test_http_driver_reuses_connections_and_reads_complete_bodies(workers):
    with ThreadingHTTPServer((LOOPBACK, 0), EchoHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            requests = [[http.format_post_request("/", f"é{index}")] for index in range(2)]
            with timer.start_timer(
                DriverConfig("http", requests, [str(server.server_port)]), workers
            ) as process:
                records = process.run_block(6)
        finally:
            server.shutdown()
    assert all(
        record.status == 201 and json.loads(record.report)[1] == f"é{record.worker_index}"
        for record in records
    )
    assert len({json.loads(record.report)[0] for record in records}) == 2


def test_server_start_failure_includes_its_log(tmp_path):
    command, port = ["/bin/sh", "-c", "echo no licence >&2"], http.find_free_port()
    with (
        pytest.raises(BenchmarkRunError, match="no licence"),
        http.run_server(command, port, tmp_path),
    ):
        pass
