"""Load tests. They are too slow for CI, so pytest collects them only if given this file:

pytest -s runner/tests/service/load_service.py
"""

import json
import select
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

import pytest
from service_support import SECRET, TIMEOUT_S, make_grant, read_process_status, wait_until

REQUEST_COUNT = 50_000
CLIENT_COUNT = 500
MAX_HEALTH_LATENCY_S = 2  # the timeout of the protocol's clients
MAX_GROWTH_KIB = 1024


@contextmanager
def open_client(service):
    """Yield a low-overhead function that sends requests on one keep-alive connection."""

    def send_request(path, body=None):
        method = "GET" if body is None else "POST"
        connection.request(method, path, body and json.dumps(body), {"Authorization": SECRET})
        response = connection.getresponse()
        return response.status, json.loads(response.read())

    with closing(HTTPConnection("127.0.0.1", service.port, timeout=TIMEOUT_S)) as connection:
        yield send_request


@pytest.fixture
def monitored_service(start_service):
    """A service whose /health is probed every 50 ms, each time on a new connection."""
    # Memory usage is constant once results expire at the rate of requests, so the TTL is short.
    service = start_service(STOCKADE_LOG_LEVEL="info", STOCKADE_RESULT_TTL_MS=3000)
    latencies, stop_event = [], threading.Event()

    def probe_health():
        while not stop_event.wait(0.05):
            start_time = time.monotonic()
            latencies.append(TIMEOUT_S)
            with open_client(service) as send_request:
                if send_request("/health")[0] == 200:
                    latencies[-1] = time.monotonic() - start_time

    probe_thread = threading.Thread(target=probe_health)
    probe_thread.start()
    yield service
    stop_event.set()
    probe_thread.join()
    print(f"\n/health: {len(latencies)} probes, the slowest {1000 * max(latencies):.0f} ms")
    assert max(latencies) < MAX_HEALTH_LATENCY_S


def read_statuses(connections):
    counts = Counter()
    for connection in connections:
        response = HTTPResponse(connection)
        response.begin()
        counts[response.status] += 1
    print(f"\nstatuses: {dict(counts)}")
    return set(counts)


def test_concurrent_commands_succeed_or_return_429(monitored_service):
    with ExitStack() as stack:
        body = {"cmd": ["sleep", "1"]}
        connections = [
            stack.enter_context(monitored_service.send_request("POST", "/exec", body))
            for _ in range(CLIENT_COUNT)
        ]
        assert read_statuses(connections) == {200, 429}


def test_concurrent_acquires_succeed_or_return_503(monitored_service):
    with ExitStack() as stack:
        request = ("POST", "/kernel/acquire", {"lang": "bash", "grant": make_grant()})
        connections = [
            stack.enter_context(monitored_service.send_request(*request))
            for _ in range(CLIENT_COUNT)
        ]
        assert read_statuses(connections) == {200, 503}


def test_concurrent_slow_senders_time_out(monitored_service):
    with ExitStack() as stack:
        connections = [
            stack.enter_context(monitored_service.connect()) for _ in range(CLIENT_COUNT)
        ]
        for sender in connections:
            sender.sendall(b"POST /exec HTTP/1.1\r\nContent-Length: 999\r\n\r\n")
        while not select.select(connections[:1], [], [], 1)[0]:
            for sender in connections:
                sender.sendall(b" ")
        assert read_statuses(connections) == {400}


def test_concurrent_invalid_bodies_are_rejected(monitored_service):
    bodies = (b"[" * 100_000, b"")
    with ExitStack() as stack:
        connections = [
            stack.enter_context(monitored_service.connect()) for _ in range(CLIENT_COUNT)
        ]
        for index, sender in enumerate(connections):
            body = bodies[index % 2]
            header = f"POST /kernel/acquire HTTP/1.1\r\nContent-Length: {len(body) or 10**9}"
            sender.sendall(f"{header}\r\n\r\n".encode() + body)
        assert read_statuses(connections) == {400, 413}


def test_concurrent_stream_disconnects_leak_no_descriptors(monitored_service):
    exec_id = monitored_service.start_command(
        "for n in {1..300}; do seq 500; sleep .01; done", timeoutMs=600000
    )
    fd_directory = Path(f"/proc/{monitored_service.find_front_pid()}/fd")
    connections = [
        monitored_service.send_request("GET", f"/exec/{exec_id}/stream")
        for _ in range(CLIENT_COUNT)
    ]
    for subscriber in connections:
        with subscriber:
            assert subscriber.recv(12) == b"HTTP/1.1 200"
    assert monitored_service.wait_for_result(exec_id)["stdout"].count("\n") == 300 * 500
    wait_until(lambda: len(list(fd_directory.iterdir())) < 20)


def run_true_command(send_request):
    return send_request("/exec", {"cmd": ["true"]})[1]["exitCode"] == 0


def make_interpreter_request(service):
    lease = service.acquire_lease()
    return lambda send_request: (
        send_request("/kernel/execute", {"lease": lease, "code": "1"})[1]["value"] == 1
    )


@pytest.mark.parametrize("route", ["exec", "execute"])
def test_memory_usage_does_not_grow(monitored_service, route):
    request = run_true_command if route == "exec" else make_interpreter_request(monitored_service)
    pids, sizes = (monitored_service.process.pid, monitored_service.find_front_pid()), []
    with open_client(monitored_service) as send_request:
        for _ in range(10):
            assert all(request(send_request) for _ in range(REQUEST_COUNT // 10))
            sizes.append([int(read_process_status(pid)["RssAnon"].split()[0]) for pid in pids])
    print(f"\nRssAnon in KiB of the broker and the front, after each batch: {sizes}")
    assert all(
        last - first < MAX_GROWTH_KIB for first, last in zip(sizes[0], sizes[-1], strict=True)
    )
