import socket

import pytest
from service_support import BRIDGE_TOKEN, find_processes, generate_marker, get_error, wait_until

EMPTY_SNAPSHOT = {"variables": [], "functions": [], "oversized": []}


def test_python_preserves_state_and_returns_last_expression(service, python_lease):
    first = service.execute_code(
        python_lease, "import math, sys\nx = 6\nprint('é')\nsys.stderr.write('e')\ny=1"
    )
    del first["durationMs"]
    assert first == {"ok": True, "language": "python", "stdout": "é\n", "stderr": "e"}
    assert service.execute_code(python_lease, "z = 7\n[x * z, math.floor(1.5)]")["value"] == [42, 1]


@pytest.mark.parametrize("value", [2**100, 0.1, "a\0😀", {"k": [None, False]}, 0, "", False])
def test_python_values_are_returned_without_loss(service, python_lease, value):
    assert repr(service.execute_code(python_lease, repr(value))["value"]) == repr(value)


def test_python_result_variable_is_cleared_after_call(service, python_lease):
    assert service.execute_code(python_lease, "_result = 5", exec="program")["value"] == 5
    assert "value" not in service.execute_code(python_lease, "pass")


def test_python_single_mode_accepts_only_expression(service, python_lease):
    assert service.execute_code(python_lease, " 1 + 1\n", exec="single")["value"] == 2
    assert (
        "SyntaxError"
        in service.execute_code(python_lease, "x = 1", exec="single")["error"]["message"]
    )


def test_python_exception_preserves_output_and_state(service, python_lease):
    result = service.execute_code(python_lease, "x = 1\nprint('before')\n1 / 0")
    assert (result["ok"], result["stdout"]) == (False, "before\n")
    message = result["error"]["message"]
    assert message.startswith('Traceback (most recent call last):\n  File "<call-1>", line 3')
    assert message.endswith("ZeroDivisionError: division by zero\n")
    assert service.execute_code(python_lease, "x")["value"] == 1


@pytest.mark.parametrize("code", ["object()", "float('nan')", "'x' * 9_000_000", "'\\ud800'"])
def test_unserializable_value_returns_protocol_error(service, python_lease, code):
    assert service.execute_code(python_lease, code)["error"]["message"].startswith(
        "kernel protocol error: "
    )


def test_long_value_is_returned_in_full_and_flagged(service, python_lease):
    result = service.execute_code(python_lease, "'x' * 9000")
    assert result["value"] == "x" * 9000
    assert result["truncated"] == {"field": "value", "originalLen": 9002, "keptLen": 8192}


def test_long_output_is_truncated_and_state_is_preserved(service, python_lease):
    result = service.execute_code(
        python_lease, "import sys; x = 1; print('é' * 10**6); print('e' * 3000, file=sys.stderr)"
    )
    assert (result["ok"], result["stdout"], result["stderr"]) == (True, "é" * 2048, "e" * 2048)
    assert result["truncated"] == {"field": "stdout", "originalLen": 10**6 + 1, "keptLen": 2048}
    assert service.execute_code(python_lease, "x")["value"] == 1


@pytest.mark.parametrize("code", ["raise SystemExit", "import os; os._exit(0)"])
def test_python_restarts_after_exit(service, python_lease, code):
    assert service.execute_code(python_lease, f"x = 1\n{code}")["error"] == {
        "message": "kernel process exited"
    }
    assert service.execute_code(python_lease, "'x' in globals()")["value"] is False


def test_python_code_runs_as_main_module(service, python_lease):
    code = (
        "import pickle, sqlite3, subprocess, asyncio, dataclasses\n"
        "@dataclasses.dataclass\nclass P:\n  x: int\n"
        "sqlite3.connect('db').execute('create table t (a)')\n"
        "asyncio.run(asyncio.sleep(0))\n"
        "subprocess.run(['echo', 'child'])\n"
        "[__name__, pickle.loads(pickle.dumps(P(1))).x, P.__annotations__['x'] is int]"
    )
    result = service.execute_code(python_lease, code)
    assert (result.get("value"), result["stdout"]) == (["__main__", 1, True], "child\n"), result


def test_output_cannot_forge_result_and_stdin_is_empty(service, python_lease, bash_lease):
    result = service.execute_code(
        python_lease, "import os, sys; os.write(1, b'v 1\\n7'); 1 / len(sys.stdin.read())"
    )
    assert "ZeroDivisionError" in result["error"]["message"]
    assert (
        service.execute_code(bash_lease, "printf 'x 1\\n0'; cat; false")["error"]["code"]
        == "exit-1"
    )
    assert service.execute_code(bash_lease, "echo next")["stdout"] == "next"


@pytest.mark.parametrize(
    "driver_reply", [b'v 14\n1,"ok":"other"', b"v 99999999\n", b"nonsense" * 3]
)
def test_malformed_driver_reply_returns_protocol_error(service, python_lease, driver_reply):
    result = service.execute_code(
        python_lease, f"import os, time; os.write(3, {driver_reply!r}); time.sleep(60)"
    )
    assert result["ok"] is False
    assert result["error"]["message"].startswith("kernel protocol error: ")


@pytest.mark.parametrize(("lang", "code"), [("python", "while True: pass"), ("bash", "sleep 60")])
def test_timeout_kills_interpreter_but_preserves_lease(service, request, lang, code):
    lease = request.getfixturevalue(f"{lang}_lease")
    result = service.execute_code(lease, code, timeoutMs=100)
    assert result["error"] == {"message": f"{lang} execution timed out after 100ms"}
    assert "stdout" not in result
    assert service.execute_code(lease, "x=1")["ok"]


def test_memory_limit_is_reported_as_error_code(start_service):
    service = start_service(STOCKADE_MEMORY="64M")
    result = service.execute_code(service.acquire_lease(), "x = b'x' * 2**27")
    assert result["error"] == {"message": "kernel process exited", "code": "memory-limit"}


def test_snapshot_lists_globals_and_reset_clears_them(service, python_lease):
    assert service.post_kernel("snapshot", lease=python_lease).json() == EMPTY_SNAPSHOT
    service.execute_code(
        python_lease, "import os\nn = [1]\n_p = 2\ns = {1}\ndef f(a):\n    return a\n"
    )
    service.execute_code(python_lease, "class C:\n    pass\ng = lambda: 0")
    assert service.post_kernel("snapshot", lease=python_lease).json() == {
        "variables": [{"key": "n", "value": [1], "serializable": True}],
        "functions": [
            {"key": "f", "source": "def f(a):\n    return a"},
            {"key": "C", "source": "class C:\n    pass"},
            {"key": "g", "source": "<source unavailable>"},
        ],
        "oversized": ["s"],
    }
    assert service.post_kernel("reset", lease=python_lease).json() == {"ok": True}
    assert service.execute_code(python_lease, "[n for n in dir() if n[0] != '_']")["value"] == [
        "memory"
    ]


def test_snapshot_lists_large_value_as_oversized(service, python_lease):
    service.execute_code(python_lease, "big = [0] * 1_500_000; small = 1")
    snapshot = service.post_kernel("snapshot", lease=python_lease).json()
    assert (snapshot["oversized"], snapshot["variables"][0]["key"]) == (["big"], "small")


def test_bash_preserves_state(service, bash_lease):
    first = service.execute_code(
        bash_lease, "x=1; export E=2; f() { echo f$1; }; cd /tmp; echo e >/dev/stderr"
    )
    del first["durationMs"]
    assert first == {"ok": True, "language": "bash", "stdout": "", "stderr": "e"}
    second = service.execute_code(bash_lease, "echo $x; sh -c 'echo $E'; f 3; pwd; echo; (exit 7)")
    assert second["stdout"] == "1\n2\nf3\n/tmp"
    assert second["error"] == {"message": "exit code 7", "code": "exit-7"}
    assert service.post_kernel("snapshot", lease=bash_lease).json() == EMPTY_SNAPSHOT
    assert service.post_kernel("reset", lease=bash_lease).json() == {"ok": True}
    assert service.execute_code(bash_lease, "echo ${x-unset}")["stdout"] == "unset"


@pytest.mark.parametrize(
    "code",
    [
        "echo 'open",
        "if then",
        "cat <<E\nopen",
        "echo $((1/0))",
        "exec >/dev/null 2>&1",
        "set -C",
        "break",
        "# \\",
    ],
)
def test_bash_preserves_state_after_syntax_errors_and_redirections(service, bash_lease, code):
    service.execute_code(bash_lease, "x=kept")
    service.execute_code(bash_lease, code)
    assert service.execute_code(bash_lease, "echo $x")["stdout"] == "kept"


def test_bash_restarts_after_exit(service, bash_lease):
    result = service.execute_code(bash_lease, "x=1; exit 0")
    assert (result["error"]["code"], result["stderr"]) == ("exit-1", "bash session exited")
    assert service.execute_code(bash_lease, "echo ${x-unset}")["stdout"] == "unset"


def test_background_process_continues_and_its_output_is_discarded(service, bash_lease):
    marker = generate_marker()
    service.execute_code(
        bash_lease,
        f"(until [ -e go ]; do sleep .01; done; seq 99999 && touch done; sleep {marker}) &",
    )
    result = service.execute_code(
        bash_lease, "touch go; until [ -e done ]; do sleep .01; done; echo own"
    )
    assert result["stdout"] == "own"
    wait_until(lambda: find_processes(marker))


def test_python_queries_memory_store(service, python_lease, upstream):
    code = "[memory.query('s'), memory.retrieve(['a'], ['k']), memory.get('i')]"
    assert [response["echo"] for response in service.execute_code(python_lease, code)["value"]] == [
        {"op": "query", "sql": "s"},
        {"op": "retrieve", "anchors": ["a"], "kinds": ["k"]},
        {"op": "get", "id": "i"},
    ]
    assert upstream.requests[-1]["authorization"] == f"Bearer {BRIDGE_TOKEN}"
    for failing_code in ("memory.write('x')", "memory.get('status:500')"):
        assert (
            "\nRuntimeError: "
            in service.execute_code(python_lease, failing_code)["error"]["message"]
        )


def test_bash_queries_memory_store_concurrently(service, bash_lease):
    result = service.execute_code(
        bash_lease, "memory_query $'a \"b\"\\n\\\\'; memory_retrieve '[\"x\"]'"
    )
    assert result["stdout"].splitlines() == [
        r'{"echo": {"op": "query", "sql": "a \"b\"\n\\"}}',
        '{"echo": {"anchors": ["x"], "op": "retrieve"}}',
    ]
    code = 'for n in {1..12}; do memory_get $n | grep -c "\\"$n\\"" & done; wait'
    assert service.execute_code(bash_lease, code)["stdout"].split() == ["1"] * 12


def test_interpreter_receives_bridge_url_but_has_no_network(start_service):
    service = start_service(PTH_MEMORY_BRIDGE="http://bridge.invalid/x")
    code = f"echo $PTH_MEMORY_BRIDGE; echo >/dev/tcp/127.0.0.1/{service.port}"
    result = service.execute_code(service.acquire_lease("bash"), code)
    assert (result["stdout"], result["ok"]) == ("http://bridge.invalid/x", False)


def test_bridge_selects_upstream_path_by_grant(start_service, upstream):
    service = start_service(PTH_BRIDGE_URL=f"{upstream.url}/base//")
    body = {"op": "query", "sql": "s", "limit": 5}
    assert service.post_json("/kernel/memory-bridge", {**body, "space": "x"}) == {"echo": body}
    service.post_json("/kernel/memory-bridge", {**body, "grant": {"n": 1}})
    assert [(request["path"], request["authorization"]) for request in upstream.requests[-2:]] == [
        ("/base/api/v1/kernel/memory-bridge", f"Bearer {BRIDGE_TOKEN}"),
        ("/base/api/v1/kernel/knowledge", None),
    ]
    assert repr(upstream.requests[-1]["body"]["grant"]) == "{'n': 1}"


def test_bridge_forwards_responses_and_follows_no_redirect(service, upstream):
    for status in (404, 307, 204):
        response = service.post("/kernel/memory-bridge", {"op": "get", "id": f"status:{status}"})
        assert response.status_code == status
    assert all(request["path"] != "/elsewhere" for request in upstream.requests)
    assert service.post_json("/kernel/memory-bridge", {"op": "get", "id": "bytes:0"}) == {}


def test_bridge_rejects_write_operation(service):
    response = service.post("/kernel/memory-bridge", {"op": "write"})
    assert get_error(response) == (400, "op required: query|retrieve|get")


def test_upstream_failure_returns_502(service, start_service):
    def get_bridge_error(service, **body):
        return get_error(service.post("/kernel/memory-bridge", {"op": "get", **body}))

    prefix = "memory bridge upstream failed: "
    assert get_bridge_error(service, id="bytes:9000000") == (
        502,
        f"{prefix}the reply is larger than 8 MiB",
    )
    assert get_bridge_error(start_service(STOCKADE_BRIDGE_TIMEOUT_MS=100), id="hang") == (
        502,
        f"{prefix}timed out",
    )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unreachable = start_service(PTH_BRIDGE_URL=f"http://localhost:{closed.getsockname()[1]}")
        status, text = get_bridge_error(unreachable, grant={})
    assert (status, text.partition(": ")[0]) == (502, "knowledge broker upstream failed")


def test_bridge_without_token_returns_503(start_service):
    service = start_service(PTH_MEMORY_BRIDGE_TOKEN="")
    assert get_error(service.post("/kernel/memory-bridge", {"op": "get", "id": "x"})) == (
        503,
        "server misconfigured: PTH_MEMORY_BRIDGE_TOKEN not set",
    )
    assert service.get_status()["reasons"] == ["bridge-token-missing"]
