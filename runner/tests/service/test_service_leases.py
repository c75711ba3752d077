import json
import os
import re
import signal
import uuid

import pytest
from service_support import (
    compute_signature,
    find_processes,
    generate_marker,
    get_error,
    make_grant,
    wait_until,
)

UNKNOWN_LEASE_ERROR = (400, "stale lease: unknown lease id")
TEST_VECTOR_SIGNATURE = "70830e6ea0c8004e8bacb64e8c141f84df43d02c935001e7101523f6c10f5461"


def test_protocol_test_vector_acquires_lease(service):
    assert make_grant()["signature"] == TEST_VECTOR_SIGNATURE
    lease = service.acquire_lease()
    assert (uuid.UUID(lease["id"]).version, lease["generation"]) == (4, 1)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", lease["expiresAt"])
    assert service.post_kernel("release", lease=lease).json() == {"ok": True}
    assert lease["id"] not in service.read_log()


@pytest.mark.parametrize(
    ("grant", "text"),
    [
        (None, "required"),
        ([], "required"),
        *(
            ({**make_grant(), field: " "}, f"{field} missing")
            for field in ("grantId", "nonce", "language", "issuedAt", "deadlineAt", "signature")
        ),
        (make_grant(lease={"taskId": "t", "leaseId": "l", "generation": 0}), "lease invalid"),
        (make_grant(lease={"taskId": "t", "leaseId": "l", "generation": 1.5}), "lease invalid"),
        (make_grant(tenant=""), "scope invalid"),
        (make_grant(workspace={"tenantId": "acme"}), "workspace invalid"),
        (make_grant(capabilities=[1]), "capabilities invalid"),
        (make_grant(capabilities=[""] * 4096), "contains more than 4096 values"),
        (make_grant(secret="another-secret-0123456789"), "signature invalid"),
        ({**make_grant(), "nonce": "other"}, "signature invalid"),
        ({**make_grant(), "signature": TEST_VECTOR_SIGNATURE.upper()}, "signature invalid"),
        ({**make_grant(), "signature": TEST_VECTOR_SIGNATURE + "\0"}, "signature invalid"),
        (make_grant(issuedAt="yesterday"), "issuedAt invalid"),
        (make_grant(deadlineAt="2099-02-30T00:00:00Z"), "deadlineAt invalid"),
        (make_grant(issuedAt="2098-01-01T00:00:00Z"), "issued in the future"),
        (make_grant(deadlineAt="2026-01-01T08:00:01+08:00"), "expired"),
        (make_grant(workspace={"tenantId": "x", "workspaceId": "w"}), "tenant/workspace mismatch"),
    ],
)
def test_invalid_grant_returns_401(service, grant, text):
    assert get_error(service.post_kernel("acquire", lang="python", grant=grant)) == (
        401,
        f"grant {text}",
    )


def test_rejects_grant_with_duplicate_key(service):
    text = json.dumps({"lang": "bash", "grant": make_grant()})
    response = service.post(
        "/kernel/acquire", content=text.replace('"nonce"', '"nonce":"x","nonce"')
    )
    assert get_error(response) == (401, "grant signature invalid")


def test_canonical_json_matches_javascript(service):
    canonical = (
        r'{"2":0,"10":0,"":null,"a":"/é\"\\\n\u001f' + "\x7f" + r'","b":[1.5,100,1e+21,1e-7,0.001],'
        '"tenantId":"acme","workspaceId":"w","😀":true,"\uffff":false}'
    )
    grant = make_grant(workspace="@")
    del grant["signature"]
    signed_text = json.dumps(grant, sort_keys=True, separators=(",", ":")).replace('"@"', canonical)
    workspace = dict(reversed(json.loads(canonical.replace("100", "100.0")).items()))
    grant |= {"workspace": workspace, "signature": compute_signature(signed_text), "unsigned": 1}
    response = service.post_kernel("acquire", lang="bash", grant=grant)
    assert response.status_code == 200, response.text
    service.post_kernel("release", **response.json())


@pytest.mark.parametrize(
    ("lang", "expected_text"),
    [(None, "(missing)"), ("ruby", "ruby"), (7, "7"), ([1], "(not a string)")],
)
def test_invalid_language_returns_400(service, lang, expected_text):
    assert get_error(service.post_kernel("acquire", lang=lang)) == (
        400,
        f"invalid lang: {expected_text}",
    )


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"code": None}, (400, "lease and code required")),
        ({"lease": {"id": "x", "generation": 0}}, (400, "lease and code required")),
        ({"lease": None, "kernelId": "k"}, (400, "kernelId retired: lease required")),
        ({"lease": {"id": "x", "generation": 1}, "env": {}}, UNKNOWN_LEASE_ERROR),
        ({"env": None, "space": "A"}, (400, "env injection rejected")),
        ({"space": "A", "taskId": "x"}, (400, "invalid space: A")),
        ({"space": "a" * 33}, (400, "invalid space: " + "a" * 33)),
        ({"taskId": "x", "tenantId": "x"}, (403, "lease task binding mismatch")),
        ({"taskId": "task-1", "tenantId": "x"}, (403, "lease tenant binding mismatch")),
        ({"exec": "fast"}, (400, "invalid exec: fast")),
        ({"timeoutMs": "1"}, (400, "timeoutMs must be a number above 0")),
    ],
)
def test_execute_validates_fields_in_protocol_order(service, python_lease, fields, expected):
    response = service.post_kernel("execute", **{"lease": python_lease, "code": "1", **fields})
    assert get_error(response) == expected


def test_execute_accepts_optional_fields(service, python_lease):
    fields = {"taskId": "task-1", "tenantId": "acme", "space": "a-1", "timeoutMs": 0}
    assert service.execute_code(python_lease, "", **fields)["ok"]


@pytest.mark.parametrize("route", ["reset", "snapshot", "cancel", "release"])
def test_lease_routes_require_current_lease(service, python_lease, route):
    assert get_error(service.post_kernel(route)) == (400, "lease required")
    assert (
        get_error(service.post_kernel(route, lease={**python_lease, "id": str(uuid.uuid4())}))
        == UNKNOWN_LEASE_ERROR
    )
    assert get_error(service.post_kernel(route, lease={**python_lease, "generation": 2})) == (
        400,
        "stale lease: generation mismatch or lease no longer active",
    )


def test_no_state_persists_to_next_lease(start_service):
    service, marker = start_service(PTH_KERNEL_POOL_SIZE=1), generate_marker()
    first = service.acquire_lease("bash")
    service.execute_code(first, f"kept=1; touch /tmp/kept kept; setsid sleep {marker} &")
    wait_until(lambda: find_processes(marker))
    service.post_kernel("release", lease=first)
    assert not find_processes(marker)
    second = service.acquire_lease("bash", tenant="other")
    assert (
        service.execute_code(second, "echo $kept; ls -A /tmp . | grep kept; own=2")["stdout"] == ""
    )

    assert service.post_kernel("release", lease=first).json() == {"ok": True}
    assert get_error(service.post_kernel("execute", lease=first, code="")) == UNKNOWN_LEASE_ERROR
    assert get_error(service.post_kernel("cancel", lease=first)) == UNKNOWN_LEASE_ERROR
    assert service.execute_code(second, "echo $own")["stdout"] == "2"
    assert service.get_pool("bash") == {
        "lang": "bash",
        "inFlight": 1,
        "idle": 0,
        "size": 1,
        "capacity": 1,
        "metrics": {
            "acquireSuccess": 2,
            "acquireQueueRejected": 0,
            "ttlDisposals": 0,
            "leaseRejections": 2,
            "releaseActive": 1,
            "releaseIdempotent": 1,
        },
    }


def test_leases_of_different_tenants_are_isolated(service, bash_lease):
    marker, other_lease = generate_marker(), service.acquire_lease("bash", tenant="other")
    service.execute_code(bash_lease, f"touch /tmp/mine mine; sleep {marker} &")
    wait_until(lambda: find_processes(marker))
    output = service.execute_code(other_lease, "ls /tmp .; cat /proc/*/cmdline")["stdout"]
    service.post_kernel("release", lease=other_lease)
    assert "bash" in output
    assert "mine" not in output
    assert marker not in output


@pytest.mark.parametrize("route", ["cancel", "release"])
@pytest.mark.parametrize("lang", ["python", "bash"])
def test_terminating_lease_aborts_running_call(service, run_in_background, lang, route):
    lease, marker = service.acquire_lease(lang), generate_marker()
    code = f"sleep {marker}" if lang == "bash" else f"import os; os.system('sleep {marker}')"
    call_future = run_in_background(service.execute_code, lease, code)
    wait_until(lambda: find_processes(marker))
    response = service.post_kernel(route, lease=lease).json()
    assert not find_processes(marker)
    assert response == {"ok": True, **({"state": "disposed"} if route == "cancel" else {})}
    result = call_future.result()
    assert not result["ok"]
    if lang == "bash":
        assert (result["error"]["code"], result["stderr"]) == ("exit-1", "bash aborted")
    else:
        assert result["error"] == {"message": "kernel aborted"}
    assert service.post_kernel("release", lease=lease).status_code == (
        400 if route == "cancel" else 200
    )


def test_exhausted_pool_times_out_and_reports_degradation(start_service):
    service = start_service(PTH_KERNEL_POOL_SIZE=0, PTH_KERNEL_ACQUIRE_TIMEOUT_MS=50)
    lease = service.acquire_lease()
    response = service.post_kernel("acquire", lang="python", grant=make_grant())
    assert get_error(response) == (503, "kernel pool exhausted (python 1/1) — acquire timeout")
    assert service.acquire_lease("bash")
    assert service.get_status()["reasons"] == ["pool-exhausted-python"]
    assert service.get_pool()["metrics"]["acquireQueueRejected"] == 1
    service.post_kernel("release", lease=lease)
    service.acquire_lease()
    assert not service.get_status()["degraded"]


def test_waiters_are_served_in_order_and_disconnected_waiter_is_skipped(start_service):
    service = start_service(PTH_KERNEL_POOL_SIZE=1, PTH_KERNEL_ACQUIRE_TIMEOUT_MS=60000)
    lease, waiters = service.acquire_lease(), []
    for _ in range(3):
        body = {"lang": "python", "grant": make_grant()}
        waiters.append(service.send_request("POST", "/kernel/acquire", body))
        service.get_status()
    waiters.pop(0).close()
    wait_until(lambda: "the client disconnected" in service.read_log())
    for waiter, route in zip(waiters, ("release", "cancel"), strict=True):
        assert service.post_kernel(route, lease=lease).status_code == 200
        with waiter:
            lease = json.loads(waiter.recv(4096).partition(b"\r\n\r\n")[2])["lease"]
    assert service.get_pool()["metrics"]["acquireSuccess"] == 3


def test_idle_lease_expires_and_interpreter_is_killed(start_service):
    service = start_service(PTH_KERNEL_POOL_SIZE=1, PTH_KERNEL_ENTRY_TTL_MS=700)
    marker = generate_marker()
    lease = service.acquire_lease("bash")
    assert service.execute_code(lease, f"sleep {marker} & sleep 1")["ok"], (
        "a running call prevents expiry"
    )
    service.acquire_lease("bash")
    assert not find_processes(marker)
    assert get_error(service.post_kernel("execute", lease=lease, code="")) == UNKNOWN_LEASE_ERROR
    assert get_error(service.post_kernel("release", lease=lease)) == UNKNOWN_LEASE_ERROR
    assert service.get_pool("bash")["metrics"]["ttlDisposals"] >= 1


def test_calls_run_in_order_and_queue_is_bounded(service, bash_lease):
    marker, calls = generate_marker(), []
    for code in (f"sleep {marker}", *(f"echo -n ' {n}' >>log" for n in range(63))):
        calls.append(
            service.send_request("POST", "/kernel/execute", {"lease": bash_lease, "code": code})
        )
        service.get("/health")
    wait_until(lambda: find_processes(marker))
    assert service.post_kernel("execute", lease=bash_lease, code="").status_code == 429
    os.kill(*find_processes(marker), signal.SIGTERM)
    for call in calls:
        with call:
            assert call.recv(12) == b"HTTP/1.1 200"
    assert service.execute_code(bash_lease, "cat log")["stdout"].split() == [
        str(n) for n in range(63)
    ]
