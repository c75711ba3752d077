import pytest
from service_support import (
    encode_grant_header,
    find_processes,
    generate_marker,
    make_grant,
    wait_until,
)


def create_session(service, body=None, lang="python", **grant):
    headers = {
        "x-sandbox-kernel-lang": lang,
        "x-sandbox-grant": encode_grant_header(make_grant(**grant)),
    }
    return service.post("/sessions", body, headers=headers)


def get_error_code(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.fixture
def session(service):
    path = f"/sessions/{create_session(service).json()['sessionId']}"
    yield path
    service.post_json(f"{path}/release")


def test_session_supports_every_route(service):
    created = create_session(service).json()
    session, path = created["sessionId"], f"/sessions/{created['sessionId']}"
    assert created["expiresAt"] - created["createdAt"] == created["leaseMs"] == 600000
    assert service.get(path).json() == {**created, "status": "active", "snapshotCount": 0}
    assert service.get_pool()["inFlight"] == 1

    assert service.post_json(
        f"{path}/execute", {"cmd": ["x = 2\nprint(x)\nx"], "cwd": "/unused"}
    ) == {
        "sessionId": session,
        "stdout": "2\n",
        "stderr": "",
        "exitCode": 0,
        "timedOut": False,
        "value": 2,
    }
    snapshot = service.post_json(f"{path}/snapshot", {"tag": "t"})
    assert (snapshot["tag"], snapshot["state"]["variables"][0]["value"]) == ("t", 2)
    assert service.post_json(f"{path}/reset", {}) == {"ok": True}
    assert service.post_json(f"{path}/execute", {"cmd": "x"})["exitCode"] == 1
    state = service.get(path).json()
    assert (state["snapshotCount"], state["lastResult"]["exitCode"]) == (1, 1)
    assert state["expiresAt"] > created["expiresAt"]

    assert (
        service.post_json(f"{path}/release") == service.post_json(f"{path}/release") == {"ok": True}
    )
    assert service.get(path).json()["status"] == "released"
    assert service.get_pool()["inFlight"] == 0
    for route in ("execute", "snapshot", "reset"):
        assert get_error_code(service.post(f"{path}/{route}")) == (400, "SESSION_EXPIRED")


def test_idle_session_expires_and_interpreter_is_killed(service):
    path = f"/sessions/{create_session(service, {'leaseMs': 5000}, 'bash').json()['sessionId']}"
    marker = generate_marker()
    service.post_json(f"{path}/execute", {"cmd": f"sleep {marker} &"})
    wait_until(lambda: service.get(path).json()["status"] == "expired")
    wait_until(lambda: not find_processes(marker))
    assert get_error_code(service.post(f"{path}/execute", {"cmd": "true"})) == (
        400,
        "SESSION_EXPIRED",
    )


def test_truncation_is_reported_only_for_streams(service, session):
    assert "truncated" not in service.post_json(f"{session}/execute", {"cmd": "'x' * 9000"})
    truncated = service.post_json(f"{session}/execute", {"cmd": "print('x' * 9000)"})["truncated"]
    assert truncated == {"field": "stdout", "originalLen": 9001, "keptLen": 2048}


def test_execute_applies_exec_header_and_timeout(service, session):
    headers = {"x-sandbox-kernel-exec": "single", "x-sandbox-kernel-space": "Any space"}
    assert (
        service.post_json(f"{session}/execute", {"cmd": "x = 1"}, headers=headers)["exitCode"] == 1
    )
    timed_out = service.post_json(
        f"{session}/execute", {"cmd": "while True: pass", "timeoutMs": 50}
    )
    assert (timed_out["exitCode"], timed_out["timedOut"], timed_out["stdout"]) == (1, False, "")


@pytest.mark.parametrize("body", [{"leaseMs": 4999}, {"leaseMs": 86400001}, {"other": 1}])
def test_invalid_create_body_returns_400(service, body):
    assert get_error_code(create_session(service, body)) == (400, "INVALID_REQUEST")


@pytest.mark.parametrize(
    ("route", "body", "headers"),
    [
        *(("execute", {"cmd": cmd}, {}) for cmd in (None, "", ["a", "b"], [1])),
        ("execute", {"cmd": "1", "other": 1}, {}),
        ("execute", {"cmd": "1", "timeoutMs": -1}, {}),
        ("execute", {"cmd": "1"}, {"x-sandbox-kernel-exec": "fast"}),
        ("execute", {"cmd": "1"}, {"x-sandbox-kernel-space": "x" * 129}),
        *(("snapshot", {"tag": tag}, {}) for tag in ("", "x" * 129, 1)),
        *((route, {"other": 1}, {}) for route in ("snapshot", "reset", "release")),
    ],
)
def test_invalid_request_returns_400(service, session, route, body, headers):
    response = service.post(f"{session}/{route}", body, headers=headers)
    assert get_error_code(response) == (400, "INVALID_REQUEST")


def test_errors_have_protocol_codes(service, session):
    assert get_error_code(create_session(service, lang="ruby")) == (400, "INVALID_REQUEST")
    assert get_error_code(service.post("/sessions", content="{")) == (400, "INVALID_REQUEST")
    assert get_error_code(service.post(f"{session}/reset", {"snapshotId": "s"})) == (
        400,
        "MODE_NOT_SUPPORTED",
    )
    assert get_error_code(service.get("/sessions/unknown")) == (404, "NOT_FOUND")
    assert get_error_code(service.post("/sessions/unknown/execute", {"cmd": "1"})) == (
        404,
        "NOT_FOUND",
    )
    assert get_error_code(create_session(service, secret="another")) == (401, "UNAUTHORIZED")
    for grant in ({}, {"x-sandbox-grant": "!"}):
        response = service.post("/sessions", headers={"x-sandbox-kernel-lang": "bash", **grant})
        assert get_error_code(response) == (401, "UNAUTHORIZED")


@pytest.mark.parametrize(
    ("grant", "status"),
    [({}, 200), ({"tenant": "x"}, 403), ({"task": "x"}, 403), ({"deadlineAt": "2026-01-02"}, 401)],
)
def test_execute_verifies_optional_grant(service, session, grant, status):
    headers = {"x-sandbox-grant": encode_grant_header(make_grant(**grant))}
    response = service.post(f"{session}/execute", {"cmd": "1"}, headers=headers)
    assert response.status_code == status
    assert "acme" not in response.text


def test_session_id_is_not_accepted_as_lease_id(service, session):
    lease = {"id": session.rpartition("/")[2], "generation": 1}
    assert service.post_kernel("execute", lease=lease, code="1").status_code == 400


def test_sessions_and_leases_share_pool(start_service):
    service = start_service(PTH_KERNEL_POOL_SIZE=1, PTH_KERNEL_ACQUIRE_TIMEOUT_MS=20)
    service.acquire_lease()
    assert get_error_code(create_session(service)) == (400, "BACKEND_UNAVAILABLE")


@pytest.mark.parametrize("variable", ["SANDBOX_SHARED_SECRET", "PTH_EXECUTION_GRANT_SECRET"])
def test_missing_secret_returns_503(start_service, variable):
    assert get_error_code(create_session(start_service(**{variable: None}))) == (
        503,
        "SERVER_MISCONFIGURED",
    )


def test_sandbox_error_returns_500(start_service, tmp_path):
    service = start_service(STOCKADE_STATE_DIR=tmp_path / "log/below-a-file")
    path = f"/sessions/{create_session(service).json()['sessionId']}"
    assert get_error_code(service.post(f"{path}/execute", {"cmd": "1"})) == (500, "INTERNAL_ERROR")
