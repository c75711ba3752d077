"""The settings of a service under test, and a mock of the memory store that it calls."""

import json
import secrets
import socket
import subprocess
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from stockade_audit.isolation.trial_environment import ServerStartError, TrialEnvironment
from stockade_audit.targets.service.client import LOOPBACK, Client

_START_TIMEOUT_S = 30


class JsonHandler(BaseHTTPRequestHandler):
    def read_body(self) -> bytes:
        return self.rfile.read(int(self.headers["Content-Length"]))

    def send_json(self, body: object) -> None:
        data = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve_in_thread(handler: type[JsonHandler]) -> int:
    """Serve `handler` on a loopback port until this process exits, and return the port."""
    server = ThreadingHTTPServer((LOOPBACK, 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


class Deployment:
    """New secrets, a free port, directories, and a mock memory store that returns `memory`."""

    def __init__(self, directory: Path, memory: str = "") -> None:
        class MemoryStoreHandler(JsonHandler):
            def do_POST(self) -> None:
                self.read_body()
                self.send_json({"memory": memory})

        with socket.create_server((LOOPBACK, 0)) as port_reservation:
            self.store_url = f"http://{LOOPBACK}:{serve_in_thread(MemoryStoreHandler)}"
            port = port_reservation.getsockname()[1]
        self.client = Client(port, secrets.token_hex(16), secrets.token_hex(16))
        self.workspaces, self.cache = directory / "workspaces", directory / "cache"
        self.workspaces.mkdir(parents=True)
        self.secrets = {
            "SANDBOX_SHARED_SECRET": self.client.shared_secret,
            "PTH_EXECUTION_GRANT_SECRET": self.client.grant_secret,
            "PTH_MEMORY_BRIDGE_TOKEN": secrets.token_hex(16),
        }
        self.settings = {
            **self.secrets,
            "HOST": LOOPBACK,
            "PORT": str(port),
            "PTH_BRIDGE_URL": self.store_url,
            "PTH_COMPILED_CACHE_DIR": str(self.cache),
            "STOCKADE_WORKSPACES": str(self.workspaces),
        }

    def start_service(
        self, environment: TrialEnvironment, command: list[str], extra_settings: Mapping[str, str]
    ) -> None:
        """Start `command` in `environment` and wait until it listens. It ends with the trial."""
        variables = [
            f"{name}={value}" for name, value in {**self.settings, **extra_settings}.items()
        ]
        argv = ["env", *variables, *command]
        try:
            environment.start_server(argv, "listening on", _START_TIMEOUT_S)
        except ServerStartError as error:
            raise subprocess.SubprocessError(f"the service did not start: {error}") from error
