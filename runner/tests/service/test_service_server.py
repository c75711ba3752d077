"""Authentication, settings, privileges, connection limits and shutdown."""

import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from http.client import HTTPResponse
from pathlib import Path

import pytest
from service_support import (
    BRIDGE_TOKEN,
    GRANT_SECRET,
    OPENAPI,
    SECRET,
    SERVICE_DIR,
    TIMEOUT_S,
    Service,
    find_processes,
    generate_marker,
    get_error,
    make_grant,
    read_process_status,
    wait_until,
)

OPERATIONS = {
    (method.upper(), path): operation
    for path, methods in OPENAPI["paths"].items()
    for method, operation in methods.items()
    if method != "parameters"
}
SECRET_ROUTES = [route for route, operation in OPERATIONS.items() if "security" not in operation]


def read_response(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


def send_raw_request(service, data):
    with service.connect() as connection:
        connection.sendall(data)
        return read_response(connection)


def get_readiness_checks(service):
    response = service.send_without_secret("GET", "/ready")
    assert response.json()["status"] == ("ready" if response.status_code == 200 else "degraded")
    return response.status_code, {check["name"]: check["ok"] for check in response.json()["checks"]}


def test_reports_health_readiness_and_capabilities(service):
    assert service.send_without_secret("GET", "/health?probe=1").json() == {"status": "ok"}
    names = ["shared-secret", "workspaces-root", "execution-grant-verifier"]
    assert get_readiness_checks(service) == (200, dict.fromkeys(names, True))
    assert service.get("/capabilities").json() == {
        "version": "execution/v1.1",
        **dict.fromkeys(["streaming", "cancel", "cwdWhitelist", "uidIsolation"], True),
        "egressLocked": True,
        "pathMapping": False,
        "modes": {"sync": True, "stream": True, "interactive": False, "persistent": True},
    }
    assert [pool["capacity"] for pool in service.get_status()["pools"]] == [24, 24]


def test_openapi_matches_route_table_and_authentication():
    source = (SERVICE_DIR / "front/routes.c").read_text()
    table = re.findall(r'\{"(GET|POST) (\S+)", (NEEDS_SECRET)?', source)
    assert {(method, path) for method, path, _ in table} == set(OPERATIONS)
    assert {(method, path) for method, path, secret in table if secret} == set(SECRET_ROUTES)


def test_every_setting_is_documented():
    source = "".join(
        (SERVICE_DIR / "shared" / name).read_text() for name in ("config.c", "secrets.c")
    )
    names = re.findall(r'(?:\{|variable\()"([A-Z_]+)"(?:, FIELD|\))', source)
    assert len(names) > 30
    for page in ("service.md", "man/stockaded.8"):
        text = (SERVICE_DIR.parents[1] / "docs" / page).read_text()
        assert [name for name in names if name not in text] == []


def test_routes_require_shared_secret(service, start_service):
    unconfigured = start_service(SANDBOX_SHARED_SECRET="")
    for method, path in SECRET_ROUTES:
        assert service.send_without_secret(method, path).status_code == 401, path
        for response in (
            unconfigured.send_without_secret(method, path),
            unconfigured.http.request(method, path),
        ):
            assert response.status_code == 503, path
            assert "server misconfigured: SANDBOX_SHARED_SECRET not set" in response.text


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (SECRET, 200),
        (f"bearer {SECRET}", 200),
        (f"Bearer {SECRET}x", 401),
        ("Bearer", 401),
        ("", 401),
    ],
)
def test_authorization_accepts_only_exact_bare_or_bearer_secret(service, header, status):
    assert service.get("/capabilities", headers={"Authorization": header}).status_code == status


def test_missing_secrets_and_directories_fail_readiness(start_service, tmp_path):
    service = start_service(
        SANDBOX_SHARED_SECRET=None,
        PTH_EXECUTION_GRANT_SECRET=None,
        STOCKADE_WORKSPACES=tmp_path / "none",
        PTH_EXEC_PRIVATE_ROOT=tmp_path / "neither",
    )
    names = ["shared-secret", "workspaces-root", "private-root", "execution-grant-verifier"]
    assert get_readiness_checks(service) == (503, dict.fromkeys(names, False))
    assert service.get("/health").status_code == 200
    assert get_error(
        service.post_kernel("acquire", lang="python", grant=make_grant(secret=""))
    ) == (
        503,
        "server misconfigured: execution grant verifier not configured",
    )


def test_sandbox_error_prevents_execution_and_clears_capabilities(start_service, tmp_path):
    service = start_service(STOCKADE_STATE_DIR=tmp_path / "log/below-a-file")
    assert service.post("/exec", {"cmd": "touch ran"}).status_code == 500
    assert not (service.workspaces / "ran").exists()
    assert service.execute_code(service.acquire_lease(), "1")["error"]["code"] == "sandbox-error"
    assert get_readiness_checks(service)[1]["sandbox"] is False
    capabilities = service.get("/capabilities").json()
    assert (capabilities["uidIsolation"], capabilities["egressLocked"]) == (False, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PTH_EXECUTION_GRANT_SECRET", "fifteen-letters"),
        ("SANDBOX_SHARED_SECRET", "saved-on-windows\r"),
        ("PTH_BRIDGE_URL", "ftp://127.0.0.1"),
        ("PORT", 70000),
        ("STOCKADE_MEMORY", "lots"),
        ("STOCKADE_PROFILE", "none-such"),
        ("STOCKADE_USER", "root"),
        ("STOCKADE_PATHS", "relative"),
        ("STOCKADE_LOG_LEVEL", "loud"),
    ],
)
def test_invalid_setting_fails_startup_and_is_logged(start_service, name, value):
    service = start_service(**{name: value})
    assert service.process.wait(TIMEOUT_S) == 2
    assert name in service.read_log()


def test_reads_settings_in_secure_execution_mode(bin_dir, tmp_path, upstream):
    # The set-group-ID bit makes the kernel set AT_SECURE, as file capabilities do.
    program = Path(shutil.copy(bin_dir / "stockaded", tmp_path))
    shutil.copy(bin_dir / "stockaded-shell", tmp_path)
    os.chown(program, 0, 54321)
    program.chmod(0o2755)
    service = Service(program, tmp_path, upstream, {"PORT": 70000})
    try:
        assert service.process.wait(TIMEOUT_S) == 2
        assert "PORT" in service.read_log()
    finally:
        service.stop()


def test_rejects_cache_directory_visible_to_workloads(start_service, tmp_path):
    service = start_service(PTH_COMPILED_CACHE_DIR=tmp_path / "workspaces/cache")
    assert (service.process.wait(TIMEOUT_S), "overlaps" in service.read_log()) == (2, True)


@pytest.mark.parametrize(("text", "size"), [("many", 24), ("999", 256), ("-3", 1), (" 7\r", 7)])
def test_invalid_number_is_clamped_or_replaced_by_default(start_service, text, size):
    assert start_service(PTH_KERNEL_POOL_SIZE=text).get_pool()["capacity"] == size


def test_missing_default_directories_fall_back_to_state_directory(start_service, tmp_path):
    service = start_service(
        STOCKADE_WORKSPACES=None, PTH_COMPILED_CACHE_DIR=None, STATE_DIRECTORY=tmp_path
    )
    default_root = Path("/data/workspaces")
    root = default_root if default_root.exists() else tmp_path / "workspaces"
    assert service.run_command(["pwd"])["stdout"] == f"{root}\n"
    assert default_root.exists() or f"using {root}" in service.read_log()


def test_listens_on_loopback_unless_host_is_set(service, start_service):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", service.port))
    socket.create_connection(("127.0.0.2", start_service(HOST="127.0.0.2").port)).close()


def test_command_line_accepts_only_help_and_version(bin_dir):
    def run_with_argument(argument):
        return subprocess.run([bin_dir / "stockaded", argument], capture_output=True, text=True)

    assert run_with_argument("--version").stdout.startswith("stockaded 0.")
    assert "SANDBOX_SHARED_SECRET" in run_with_argument("--help").stdout
    assert run_with_argument("--port").returncode == 2


def test_front_is_unprivileged_and_secrets_are_erased_from_environment(service):
    front = service.find_front_pid()
    status = read_process_status(front)
    assert "0" not in status["Uid"].split() + status["Gid"].split() + status["Groups"].split()
    assert int(status["CapPrm"], 16) == 0
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert not Path(f"/proc/{front}/root/etc").exists()
    for pid in (front, service.process.pid):
        environment = Path(f"/proc/{pid}/environ").read_text()
        assert "PORT=" in environment
        assert not any(secret in environment for secret in (SECRET, GRANT_SECRET, BRIDGE_TOKEN))


def test_rejects_unknown_route_and_invalid_body(service):
    assert get_error(service.get("/nothing")) == (404, "route not found")
    assert service.get("/exec").status_code == 404
    assert service.http.delete("/health").status_code == service.http.head("/x").status_code == 404
    for body in (b"{", b"[]", b'{"cmd":"\xff"}', b"{} x"):
        assert service.post("/exec", content=body).status_code == 400
    text = {"Content-Type": "text/plain"}
    assert service.post("/exec", {"cmd": "true"}, headers=text).status_code == 415


def test_accepts_bom_chunked_body_and_expect_continue(service):
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert service.post_json(
        "/exec", content=b'\xef\xbb\xbf{\r\n"cmd":["true"]}\r\n', headers=headers
    )
    assert service.post_json("/exec", content=iter([b'{"cmd"', b':["true"]}']))["exitCode"] == 0
    with service.connect() as connection:
        connection.sendall(
            b"POST /kernel/release HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
        )
        assert connection.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"{}" + b"GET /health HTTP/1.1\r\nConnection: close\r\n\r\n")
        assert re.findall(rb"HTTP/1.1 (\d+)", connection.makefile("rb").read()) == [b"400", b"200"]


def test_body_size_limit_is_exact(service):
    def post_padded_body(size):
        return service.post("/kernel/release", content=b"{}".ljust(size))

    assert get_error(post_padded_body(6 * 2**20)) == (400, "lease required")
    assert post_padded_body(6 * 2**20 + 1).status_code == 413
    assert service.post("/exec", content=iter([b" " * 2**20] * 7)).status_code == 413
    assert (
        send_raw_request(service, b"POST /exec HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n")[0]
        == 413
    )


@pytest.mark.parametrize(
    "body", [b"[" * 10**6, b'{"a":' * 65, b"[" + b"0," * 10**6 + b"0]"], ids=len
)
def test_rejects_json_over_depth_or_value_limit(service, body):
    status, text = get_error(service.post("/exec", content=body))
    assert (status, text[:5]) == (400, "JSON ")


def test_brackets_in_string_do_not_count_as_nesting(service):
    assert service.run_command(["true", '\\"' + "[" * 999])["exitCode"] == 0


@pytest.mark.parametrize(
    "data",
    [
        b"nonsense\r\n\r\n",
        b"GET /health HTTP/1.1\r\nX: " + b"x" * 99999 + b"\r\n\r\n",
        b"POST /exec HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
        b"POST /exec HTTP/1.1\r\nContent-Length: 0\r\nContent-Length: 5\r\n\r\n",
        b"POST /exec HTTP/1.1\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    ],
    ids=len,
)
def test_malformed_http_returns_json_error(service, data):
    status, body = send_raw_request(service, data)
    assert (status in (400, 413), list(body)) == (True, ["error"])


def test_request_timeout_applies_to_continuously_slow_sender(start_service):
    with start_service(STOCKADE_REQUEST_TIMEOUT_MS=200).connect() as connection:
        connection.sendall(b"POST /exec HTTP/1.1\r\nContent-Length: 99999\r\n\r\n")
        wait_until(lambda: connection.send(b" ") and select.select([connection], [], [], 0)[0])
        assert read_response(connection) == (400, {"error": "the request did not arrive in time"})


def test_request_timeout_does_not_limit_command_duration(start_service):
    assert (
        start_service(STOCKADE_REQUEST_TIMEOUT_MS=300).run_command(["sleep", "0.6"])["exitCode"]
        == 0
    )


def test_connection_limit_evicts_idle_connections(start_service):
    service = start_service(STOCKADE_MAX_CONNECTIONS=8)
    with ExitStack() as stack:
        idle_connections = [stack.enter_context(service.connect()) for _ in range(20)]
        assert service.get("/health").status_code == 200
        assert read_response(idle_connections[0]) == (503, {"error": "too many connections; retry"})


def test_buffered_request_data_is_bounded(start_service):
    service = start_service(STOCKADE_REQUEST_TIMEOUT_MS=60000)
    request = b"POST /exec HTTP/1.1\r\nContent-Length: 6000001\r\n\r\n".ljust(6000000)
    with ExitStack() as stack:
        senders = [stack.enter_context(service.connect()) for _ in range(46)]
        for sender in senders:
            with suppress(ConnectionError):
                sender.sendall(request)
        assert read_response(select.select(senders, [], [], TIMEOUT_S)[0][0])[0] == 503
        assert service.get("/health").status_code == 200


def test_responds_to_500_concurrent_connections(start_service):
    service = start_service(STOCKADE_MAX_JOBS=16)
    with ExitStack() as stack:
        callers = [
            stack.enter_context(service.send_request("POST", "/exec", {"cmd": ["echo", str(n)]}))
            for n in range(500)
        ]
        assert service.get("/health").status_code == 200
        responses = [read_response(caller) for caller in callers]
    assert {status for status, _ in responses} in ({200}, {200, 429})
    assert all(
        body["stdout"] == f"{n}\n" for n, (code, body) in enumerate(responses) if code == 200
    )


def test_client_disconnects_leak_no_descriptors(start_service):
    service = start_service()
    exec_id = service.start_command("while sleep .01; do seq 999; done")
    fd_directory = Path(f"/proc/{service.find_front_pid()}/fd")
    initial_fd_count = len(list(fd_directory.iterdir()))
    for n in range(40):
        with service.send_request("GET", f"/exec/{exec_id}/stream") as subscriber:
            if n % 2:
                subscriber.recv(1)
        service.send_request("POST", "/exec", {"cmd": ["sleep", "60"]}).close()
    assert service.get("/health").status_code == 200
    wait_until(lambda: len(list(fd_directory.iterdir())) <= initial_fd_count)
    service.post_json(f"/exec/{exec_id}/cancel")


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_drain_completes_running_work_and_rejects_new_work(start_service, signal_number):
    service, marker = start_service(STOCKADE_DRAIN_MS=60000), generate_marker()
    service.execute_code(service.acquire_lease("bash"), f"sleep {marker} &")
    command = {"cmd": "touch began; until [ -e go ]; do sleep .01; done; echo finished"}
    with service.send_request("POST", "/exec", command) as caller:
        wait_until((service.workspaces / "began").exists)
        service.process.send_signal(signal_number)
        wait_until(lambda: service.get("/ready").status_code == 503)
        assert service.post("/exec", {"cmd": "true"}).status_code == 503
        with pytest.raises(ConnectionRefusedError):
            service.connect()
        (service.workspaces / "go").touch()
        assert read_response(caller)[1]["stdout"] == "finished\n"
    assert service.process.wait(TIMEOUT_S) == 0
    assert not find_processes(marker)


def test_drain_timeout_kills_running_work(start_service):
    service, marker = start_service(STOCKADE_DRAIN_MS=50), generate_marker()
    with service.send_request("POST", "/exec", {"cmd": ["sleep", marker]}) as caller:
        wait_until(lambda: find_processes(marker))
        service.process.terminate()
        assert read_response(caller)[1]["exitCode"] == 137
    assert service.process.wait(TIMEOUT_S) == 0


@pytest.mark.parametrize("killed_process", ["broker", "front"])
def test_sigkill_leaves_no_workload_or_partial_cache_entry(start_service, tmp_path, killed_process):
    private, compiler, marker = tmp_path / "private", tmp_path / "bin/cc", generate_marker()
    private.mkdir()
    compiler.parent.mkdir()
    compiler.touch(0o755)
    compiler.write_text(f'#!/bin/sh\n[ "$1" = -v ] && exit\necho half >main; sleep {marker}\n')
    settings = {"PTH_EXEC_PRIVATE_ROOT": private, "STOCKADE_PATHS": compiler.parent}
    service = start_service(PATH=f"{compiler.parent}:/usr/bin", **settings)
    service.start_command(f"setsid sleep {marker} & wait")
    service.execute_code(service.acquire_lease("bash"), f"sleep {marker} &")
    with service.send_request("POST", "/kernel/compiled", {"code": "int main(){}"}):
        wait_until(lambda: len(find_processes(marker)) == 3)
        start_service(**settings)
        assert len([*private.iterdir(), *service.cache.iterdir()]) == 2, (
            "the files of running jobs are not removed"
        )
        os.kill(
            service.process.pid if killed_process == "broker" else service.find_front_pid(),
            signal.SIGKILL,
        )
        assert service.process.wait(TIMEOUT_S) != 0
    wait_until(lambda: not find_processes(marker))
    restarted = start_service(**settings)
    assert not [*private.iterdir(), *service.cache.iterdir()]
    assert restarted.post_json("/kernel/compiled", {"code": "int main(){}"})["ok"]
