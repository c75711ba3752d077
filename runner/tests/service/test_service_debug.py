from pathlib import Path

import pytest
from service_support import get_error, read_process_status, wait_until

SOURCE = """#include <stdio.h>
struct point { int x, y; };
int square(int n) {
    struct point p = {n, 2};
    return p.x * n;
}
int main(void) {
    int total = 0;
    puts("*stopped,reason=\\"exited-normally\\"");
    for (int i = 1; i <= 3; i++)
        total += square(i);
    printf("total %d, input %d\\n", total, getchar());
    return 0;
}
"""


class DebugSession:
    def __init__(self, service, code=SOURCE, **fields):
        self.service = service
        self.id = service.post_json("/kernel/debug/attach", {"code": code, **fields})["sessionId"]

    def post(self, route, **fields):
        return self.service.post(f"/kernel/debug/{route}", {"sessionId": self.id, **fields})

    def __call__(self, route, **fields):
        response = self.post(route, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def find_processes(self):
        """Return the status, by name, of each process in the session's working directory."""
        processes = {}
        for link in Path("/proc").glob("[0-9]*/cwd"):
            try:
                if link.readlink().name == self.id:
                    status = read_process_status(link.parent.name)
                    processes[status["Name"]] = status
            except OSError:
                continue
        return processes


@pytest.fixture(scope="module")
def stopped_session(service):
    """A session that is stopped at line 5, for tests that do not resume the program."""
    session = DebugSession(service)
    session("breakpoint", line=5)
    assert session("continue")["reason"] == "breakpoint-hit"
    return session


def test_session_supports_every_route(service):
    session = DebugSession(service)
    assert session("stack") == session("variables") == []
    assert session("step")["ok"] is False
    assert session("breakpoint", line=5, condition="n == 2") == {
        "id": "bp-5",
        "line": 5,
        "condition": "n == 2",
    }
    stop = session("continue")
    frame = {"id": 0, "name": "square", "file": "main.c", "line": 5}
    assert (stop["reason"], stop["breakpointId"], stop["frame"]) == ("breakpoint-hit", "1", frame)
    assert '*stopped,reason="exited-normally"\n' in stop["output"]

    frames = [frame, {"id": 1, "name": "main", "file": "main.c", "line": 11}]
    variables = [
        {"name": "n", "value": "2", "type": "int"},
        {"name": "p", "value": "{x = 2, y = 2}", "type": "struct point"},
    ]
    assert (session("stack"), session("variables")) == (frames, variables)
    assert session("snapshot") == {"frames": frames, "variables": variables}
    assert {"name": "total", "value": "1", "type": "int"} in session("variables", frameId=1)
    assert session("evaluate", expr="p.x + 40") == {"value": "42"}
    assert session("evaluate", expr="total", frameId=1) == {"value": "1"}

    step_out = session("step", direction="out")
    assert (step_out["reason"], step_out["frame"]["name"]) == ("step", "main")
    assert [session("step", direction="over")["frame"]["line"] for _ in range(2)] == [10, 11]
    assert session("step")["frame"]["name"] == "square"
    final_stop = session("continue")
    assert final_stop["reason"] == "exited"
    assert "total 14, input -1\n" in final_stop["output"]
    assert session("continue") == session("step") == {"reason": "exited"}
    assert session("stack") == []

    sessions = service.get("/kernel/debug/sessions").json()
    assert [entry["language"] for entry in sessions if entry["id"] == session.id] == ["c"]
    assert session("detach") == {"ok": True}
    assert not session.find_processes()
    assert get_error(session.post("stack")) == (404, f"session not found/expired: {session.id}")
    assert get_error(session.post("detach")) == (404, f"session not found: {session.id}")


def test_gdb_and_debugged_program_are_confined(stopped_session):
    processes = stopped_session.find_processes()
    assert processes.keys() == {"gdb", "main"}
    for status in processes.values():
        assert (status["Seccomp"], int(status["CapEff"], 16)) == ("2", 0)
        assert int(status["Uid"].split()[0]) > 65535


def test_crash_is_reported_as_stop(service):
    session = DebugSession(service, "int main(void) {\n return *(volatile int *)0;\n}", cc="clang")
    stop = session("continue")
    assert (stop["reason"], stop["frame"]["line"], "SIGSEGV" in stop["output"]) == ("step", 2, True)
    assert session("continue")["reason"] == "exited"
    session("detach")


@pytest.mark.parametrize(
    ("route", "fields", "text"),
    [
        ("stack", {"sessionId": None}, "sessionId required"),
        ("attach", {}, "code required"),
        *(("breakpoint", {"line": n}, "line (number) required") for n in (None, "5", 0, 1.5)),
        ("breakpoint", {"line": 5, "condition": "1\n-gdb-exit"}, "condition must be"),
        ("breakpoint", {"line": 5, "condition": 1}, "condition must be"),
        ("evaluate", {"expr": ""}, "expr required"),
        *(("evaluate", {"expr": f"1{c}-gdb-exit"}, "expr must have") for c in "\n\r\0"),
        ("evaluate", {"expr": "1", "frameId": -1}, "frameId must be"),
        ("variables", {"frameId": "0"}, "frameId must be"),
        ("step", {"direction": "back"}, "direction must be"),
    ],
)
def test_invalid_request_returns_400(stopped_session, route, fields, text):
    status, message = get_error(stopped_session.post(route, **fields))
    assert (status, message[: len(text)]) == (400, text)


def test_escapes_quotes_and_backslashes_in_expression(stopped_session):
    assert stopped_session("evaluate", expr='sizeof("a\\"\\\\")\t+ 1') == {"value": "5"}
    for expr in ('1" "2', "1\\", "no_such_name", "--all"):
        assert stopped_session("evaluate", expr=expr) == {"value": '""'}


def test_gdb_error_returns_200_with_error_member(stopped_session):
    assert "999" in stopped_session("breakpoint", line=999)["error"]
    assert "nothing" in stopped_session("breakpoint", line=5, condition="nothing > 1")["error"]
    assert stopped_session("variables", frameId=50)["ok"] is False


def test_compile_error_returns_500_and_frees_session(service):
    initial_status = service.get_status()["debug"]
    status, text = get_error(service.post("/kernel/debug/attach", {"code": "int main( {"}))
    assert (status, "main.c:1" in text) == (500, True)
    assert service.get_status()["debug"] == initial_status


def test_attach_error_includes_long_compiler_output(service):
    code = f"#error {'x' * 600} end of message\n"
    _, message = get_error(service.post("/kernel/debug/attach", {"code": code}))
    assert f"{'x' * 600} end of message" in message


def test_enforces_session_limit_and_idle_timeout(start_service, run_in_background):
    service = start_service(
        PTH_DEBUG_SESSIONS=1, PTH_DEBUG_IDLE_MS=500, PTH_DEBUG_WORKDIR="/debugging"
    )
    attach_future = run_in_background(DebugSession, service)
    wait_until(lambda: service.get_status()["debug"] == {"sessions": 1, "maxSessions": 1})
    assert service.post("/kernel/debug/attach").status_code == 503
    session = attach_future.result()
    wait_until(lambda: service.get_status()["debug"]["sessions"] == 0)
    assert session.post("stack").status_code == 404
    assert not session.find_processes()


def test_running_program_makes_gdb_busy_until_timeout(start_service, run_in_background):
    service = start_service(STOCKADE_DEBUG_TIMEOUT_MS=4000)
    session = DebugSession(service, "#include <unistd.h>\nint main(void) { for (;;) pause(); }")
    continue_future = run_in_background(session, "continue")
    wait_until(lambda: "main" in session.find_processes())
    assert session("stack") == {"ok": False, "error": "gdb is busy"}
    assert continue_future.result() == {"ok": False, "error": "gdb timed out after 4000ms"}
    frames = wait_until(lambda: isinstance(stack := session("stack"), list) and stack)
    assert frames[-1]["name"] == "main"


def test_killed_gdb_is_reported_as_error_not_program_exit(service):
    code = (
        "#include <signal.h>\n#include <unistd.h>\nint main(void) { kill(getppid(), 9); pause(); }"
    )
    session = DebugSession(service, code)
    assert session("continue")["error"].startswith("gdb has ended")
    assert session("continue") == {"ok": False, "error": "gdb has ended"}
    assert session("detach") == {"ok": True}
