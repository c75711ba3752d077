"""A stockaded process, an HTTP client for it, and a mock of the memory store."""

import base64
import hashlib
import hmac
import json
import os
import signal
import socket
import subprocess
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import jsonschema
import yaml

from stockade_audit.core import deadline

SERVICE_DIR = Path(__file__).resolve().parents[2] / "service"
SECRET = "shared-secret-of-the-tests"
GRANT_SECRET = "stockade-test-secret-0123456789"
BRIDGE_TOKEN = "bridge-token-of-the-tests"
TIMEOUT_S = 60  # reached only if the service hangs
OPENAPI = yaml.safe_load((SERVICE_DIR / "openapi.yaml").read_text())


def wait_until(condition):
    """Return the first true value of `condition()`, or fail the test after TIMEOUT_S."""
    value = deadline.wait_until(condition, TIMEOUT_S, interval_s=0.01)
    assert value, f"the condition is still false after {TIMEOUT_S} s"
    return value


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def make_grant(tenant="acme", task="task-1", secret=GRANT_SECRET, **overrides):
    grant = {
        "capabilities": ["memory.read"],
        "deadlineAt": "2099-01-01T00:00:00.000Z",
        "grantId": "g-0001",
        "issuedAt": "2026-01-01T00:00:00.000Z",
        "language": "python",
        "lease": {"generation": 1, "leaseId": "lease-1", "taskId": task},
        "nonce": "n-0001",
        "scope": {
            "principalId": "worker-1",
            "roles": ["developer"],
            "tenantId": tenant,
            "traceId": "trace-1",
        },
        "workspace": {"tenantId": tenant, "workspaceId": "ws-1"},
        **overrides,
    }
    canonical = json.dumps(grant, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return {**grant, "signature": compute_signature(canonical, secret)}


def compute_signature(canonical, secret=GRANT_SECRET):
    return hmac.new(secret.encode(), canonical.encode(), hashlib.sha256).hexdigest()


def encode_grant_header(grant):
    return base64.urlsafe_b64encode(json.dumps(grant).encode()).decode().rstrip("=")


def generate_marker():
    """Return a unique argument for `sleep`, by which find_processes can identify the process."""
    return f"120.{uuid.uuid4().int % 10**12:012}"


def find_processes(argument):
    pids = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if argument.encode() in path.read_bytes().split(b"\0"):
                pids.append(int(path.parent.name))
        except OSError:
            continue
    return pids


def read_process_status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def validate_against_openapi(response):
    """Check `response` against its schema. Client calls this for every response."""
    request = response.request
    parts = request.url.path.split("/")
    if parts[1] in ("exec", "sessions") and len(parts) > 2:
        parts[2] = "{id}"
    operation = OPENAPI["paths"].get("/".join(parts), {}).get(request.method.lower())
    if operation is None:
        return
    responses = operation["responses"]
    response_spec = responses.get(str(response.status_code)) or responses["default"]
    if "$ref" in response_spec:
        response_spec = OPENAPI["components"]["responses"][response_spec["$ref"].rpartition("/")[2]]
    media_type = response.headers["content-type"].partition(";")[0]
    schema = {**response_spec["content"][media_type]["schema"], "components": OPENAPI["components"]}
    if media_type == "application/json" and response.read():
        jsonschema.Draft202012Validator(schema).validate(response.json())


class Client:
    def __init__(self, port):
        self.port = port
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {SECRET}", "Content-Type": "application/json"},
            timeout=TIMEOUT_S,
            trust_env=False,
            verify=False,  # plain HTTP; loading the CA certificates is slower than a test
            event_hooks={"response": [validate_against_openapi]},
        )

    def get(self, path, **options):
        return self.http.get(path, **options)

    def post(self, path, body=None, **options):
        return self.http.post(path, json=body, **options)

    def send_without_secret(self, method, path, body=None):
        request = self.http.build_request(method, path, json=body)
        del request.headers["Authorization"]
        return self.http.send(request)

    def post_json(self, path, body=None, **options):
        response = self.post(path, body, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def run_command(self, cmd, **fields):
        return self.post_json("/exec", {"cmd": cmd, **fields})

    def start_command(self, cmd, **fields):
        return self.run_command(cmd, stream=True, **fields)["execId"]

    def wait_for_result(self, exec_id):
        return wait_until(lambda: self.get(f"/exec/{exec_id}").json().get("result"))

    @contextmanager
    def open_event_stream(self, exec_id):
        """Yield an iterator of (name, payload), with frames split as in the protocol's clients."""

        def parse_frames(response):
            pending = b""
            for chunk in response.iter_bytes():
                *frames, pending = (pending + chunk).split(b"\n\n")
                for frame in frames:
                    name, data = frame.decode().split("\n")
                    yield name.removeprefix("event: "), json.loads(data.removeprefix("data: "))
            assert not pending

        with self.http.stream("GET", f"/exec/{exec_id}/stream") as response:
            assert response.status_code == 200
            yield parse_frames(response)

    def post_kernel(self, route, **body):
        return self.send_without_secret("POST", f"/kernel/{route}", body)

    def acquire_lease(self, lang="python", **grant):
        response = self.post_kernel("acquire", lang=lang, grant=make_grant(**grant))
        assert response.status_code == 200, response.text
        return response.json()["lease"]

    def execute_code(self, lease, code, **fields):
        response = self.post_kernel("execute", lease=lease, code=code, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def get_status(self):
        return self.get("/kernel/status").json()

    def get_pool(self, lang="python"):
        return next(pool for pool in self.get_status()["pools"] if pool["lang"] == lang)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=TIMEOUT_S)

    def send_request(self, method, path, body=None):
        """Send a request on a new socket, and return the socket without reading the response."""
        data = json.dumps(body).encode() if body else b""
        connection = self.connect()
        header = f"{method} {path} HTTP/1.1\r\nHost: x\r\nAuthorization: {SECRET}\r\n"
        connection.sendall(f"{header}Content-Length: {len(data)}\r\n\r\n".encode() + data)
        return connection


def get_error(response):
    """Return the status and the "error" member of `response`."""
    return response.status_code, response.json()["error"]


class Service(Client):
    """A stockaded process with its files in `directory`. A setting that is None is unset."""

    def __init__(self, program, directory, upstream, settings):
        super().__init__(find_free_port())
        self.directory = directory
        self.workspaces = directory / "workspaces"
        self.cache = directory / "cache"
        self.workspaces.mkdir(exist_ok=True)
        self.log_file = directory / "log"
        inherited_names = ("STOCKADE_STATE_DIR", "STOCKADE_CGROUP", "ASAN_OPTIONS", "UBSAN_OPTIONS")
        environment = {
            **{name: os.environ.get(name) for name in inherited_names},
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "PORT": self.port,
            "SANDBOX_SHARED_SECRET": SECRET,
            "PTH_EXECUTION_GRANT_SECRET": GRANT_SECRET,
            "PTH_MEMORY_BRIDGE_TOKEN": BRIDGE_TOKEN,
            "PTH_BRIDGE_URL": upstream.url,
            "PTH_COMPILED_CACHE_DIR": self.cache,
            "STOCKADE_WORKSPACES": self.workspaces,
            "STOCKADE_LOG_LEVEL": "debug",
            **settings,
        }
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [program],
                env={name: str(value) for name, value in environment.items() if value is not None},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_until(lambda: "listening on" in self.read_log() or self.process.poll() is not None)

    def read_log(self):
        return self.log_file.read_text()

    def find_front_pid(self):
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return next(
            int(child)
            for child in children
            if read_process_status(child)["Name"] == "stockaded-http"
        )

    def stop(self):
        """Stop the service, which must exit with status 0 unless the test has waited for it."""
        self.http.close()
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGTERM)
            assert self.process.wait(TIMEOUT_S) == 0, self.read_log()
        assert not any(secret in self.read_log() for secret in (SECRET, GRANT_SECRET, BRIDGE_TOKEN))


class _UpstreamHandler(BaseHTTPRequestHandler):
    """Echoes the request. An id of "status:N", "bytes:N" or "hang" selects another response."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request_record = {
            "path": self.path,
            "authorization": self.headers["Authorization"],
            "body": body,
        }
        self.server.requests.append(request_record)
        action, _, argument = str(body.get("id")).partition(":")
        if action == "hang":
            self.rfile.read()
            return
        response_body = (
            b"1" * int(argument) if action == "bytes" else json.dumps({"echo": body}).encode()
        )
        self.send_response(int(argument) if action == "status" else 200)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(response_body)))
        self.end_headers()
        self.wfile.write(response_body)

    def log_message(self, *_):
        pass


class MockUpstream(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _UpstreamHandler)
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
