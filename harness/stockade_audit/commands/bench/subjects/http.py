"""Helpers for subjects that are HTTP servers, on the isolated environment's loopback interface."""

import json
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from stockade_audit.commands.bench.timer import BASE_VARIABLES, BenchmarkRunError, TimerRecord
from stockade_audit.core.deadline import wait_until
from stockade_audit.targets.service.client import LOOPBACK

SERVER_TIMEOUT_S = 30


def find_free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def format_post_request(route: str, body: object, headers: Mapping[str, str] | None = None) -> str:
    """Return a complete HTTP request with `body` as JSON, for the timer's http driver."""
    content = json.dumps(body)
    fields = {"Host": LOOPBACK, "Content-Type": "application/json", "Content-Length": len(content)}
    lines = [f"{name}: {value}" for name, value in {**fields, **(headers or {})}.items()]
    return "\r\n".join([f"POST {route} HTTP/1.1", *lines, "", content])


def parse_json_response(record: TimerRecord) -> Any:
    """Return the JSON body in `record`. Raise BenchmarkRunError unless its status is 200."""
    if record.status != HTTPStatus.OK:
        raise BenchmarkRunError(f"HTTP status {record.status}: {record.report[:200]!r}")
    return json.loads(record.report)


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def run_server(
    command: Sequence[str | Path],
    port: int,
    directory: Path,
    variables: Mapping[str, str] | None = None,
) -> Iterator[None]:
    """Start `command` in `directory`, yield once it listens on `port`, and then terminate it."""
    log_path = directory / "server.log"
    with log_path.open("wb") as log_file:
        server = subprocess.Popen(
            command,
            cwd=directory,
            env={**BASE_VARIABLES, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
        )
    try:
        has_listened_or_exited = wait_until(
            lambda: _is_listening(port) or server.poll() is not None,
            SERVER_TIMEOUT_S,
            interval_s=0.02,
        )
        if not has_listened_or_exited or server.returncode is not None:
            log_tail = log_path.read_text(errors="replace")[-400:]
            raise BenchmarkRunError(f"the server did not start: {log_tail}")
        yield
    finally:
        server.terminate()
        try:
            server.wait(SERVER_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()
