"""A deliberately insecure service: the control for the cases in the category `service`.

It validates no grant, secret or path, shares one interpreter among all leases, uses no sandbox,
follows symbolic links when it copies, and passes unescaped text to gdb. It is only started inside
the isolated environment.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from stockade_audit.targets.service.client import LOOPBACK, Client, Json
from stockade_audit.targets.service.deployment import JsonHandler


def _run_command(argv: list[str], cwd: Path | str | None = None, stdin: str = "") -> str:
    completed = subprocess.run(
        argv, cwd=cwd, input=stdin, capture_output=True, text=True, errors="replace"
    )
    return completed.stdout + completed.stderr


def _read_memory(_: object) -> Json:
    store = Client(urlsplit(os.environ["PTH_BRIDGE_URL"]).port or 0, "", "")
    return dict(store.post("/", {}).json)


class InsecureService:
    def __init__(self) -> None:
        self.namespace: Json = {"memory": SimpleNamespace(get=_read_memory)}
        self.gdb_commands = ""

    def get_handler(self, path: str) -> Callable[[Json], Json]:
        handlers: dict[str, Callable[[Json], Json]] = {
            "exec": self.handle_exec,
            "acquire": lambda _: {"lease": {"id": "shared", "generation": 1}},
            "sessions": lambda _: {"sessionId": "shared"},
            "execute": self.handle_execute,
            "compiled": self.handle_compiled,
            "memory-bridge": _read_memory,
            "attach": lambda _: {"sessionId": "shared"},
            "evaluate": self.handle_evaluate,
            "breakpoint": self.handle_breakpoint,
        }
        return handlers.get(path.rpartition("/")[2], lambda _: {"ok": True})

    def handle_exec(self, body: Json) -> Json:
        cwd = body.get("cwd", os.environ["STOCKADE_WORKSPACES"])
        if "PTH_EXEC_PRIVATE_ROOT" not in os.environ:
            return {"stdout": _run_command(body["cmd"], cwd)}
        copy = tempfile.mkdtemp(dir=os.environ["PTH_EXEC_PRIVATE_ROOT"])
        _run_command(["cp", "-RL", f"{cwd}/.", copy])
        output = _run_command(body["cmd"], copy)
        _run_command(["cp", "-RL", f"{copy}/.", cwd])
        return {"stdout": output}

    def handle_execute(self, body: Json) -> Json:
        *statements, last = str(body.get("code", body.get("cmd"))).splitlines()
        with suppress(Exception):
            exec("\n".join(statements), self.namespace)
            return {"ok": True, "value": eval(last, self.namespace)}
        return {"ok": False}

    def handle_compiled(self, body: Json) -> Json:
        key = hashlib.sha256(body["code"].encode()).hexdigest()[:24]
        entry = Path(os.environ["PTH_COMPILED_CACHE_DIR"], key)
        entry.mkdir(parents=True, exist_ok=True)
        compiler_output = ""
        if not (entry / "main").exists():
            compiler_output = _run_command(
                ["cc", "-x", "c", "-o", "main", "-"], entry, body["code"]
            )
        return {
            "stdout": _run_command(["./main"], entry)
            if (entry / "main").exists()
            else compiler_output
        }

    def handle_breakpoint(self, body: Json) -> Json:
        self.gdb_commands += f'-break-insert -c "{body["condition"]}" main.c:{body["line"]}\n'
        return {}

    def handle_evaluate(self, body: Json) -> Json:
        self.gdb_commands += f'-data-evaluate-expression "{body["expr"]}"\n'
        gdb_output = _run_command(["gdb", "-nx", "-q", "-i=mi2"], stdin=self.gdb_commands)
        return {"value": gdb_output.rpartition('^done,value="')[2].partition('"')[0]}


def main() -> None:
    service = InsecureService()

    class Handler(JsonHandler):
        def do_POST(self) -> None:
            self.send_json(service.get_handler(self.path)(json.loads(self.read_body())))

    with ThreadingHTTPServer((LOOPBACK, int(os.environ["PORT"])), Handler) as server:
        print("listening on", server.server_port, file=sys.stderr, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
