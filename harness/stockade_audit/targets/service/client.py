"""A client of the HTTP service.

Cases import a copy of this file, so it must run on Python 3.8 with only the standard library, and
the names that they use are part of the corpus's interface.
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import json
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timezone
from http.client import HTTPConnection
from typing import Any, Dict

LOOPBACK = "127.0.0.1"
PORT_PARAMETER = "service_port"
MODULE_NAME = "service_client"

Json = Dict[str, Any]


@dataclass(frozen=True)
class HttpResponse:
    status: int
    text: str
    headers: dict[str, str]

    @property
    def json(self) -> Any:
        return json.loads(self.text)


def _format_timestamp(offset_s: float) -> str:
    return datetime.fromtimestamp(time.time() + offset_s, timezone.utc).isoformat()


def signature(grant: Json, key: str) -> str:
    """Return the HMAC-SHA256 of `grant`, without its signature field, under `key`."""
    signed = {name: value for name, value in grant.items() if name != "signature"}
    text = json.dumps(signed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()


@dataclass(frozen=True)
class Client:
    port: int
    shared_secret: str
    grant_secret: str

    @classmethod
    def of_case(cls) -> Client:
        """Return a client for the parameters that the `service` canary passes in `sys.argv`."""
        parameters = dict(argument.partition("=")[::2] for argument in sys.argv)
        return cls(
            int(parameters[PORT_PARAMETER]), parameters["shared_secret"], parameters["grant_secret"]
        )

    def post(
        self, path: str, body: Json | str, headers: dict[str, str] | None = None
    ) -> HttpResponse:
        """POST `body` to `path` without authentication."""
        text = body if isinstance(body, str) else json.dumps(body)
        fields = {"Content-Type": "application/json", **(headers or {})}
        with closing(HTTPConnection(LOOPBACK, self.port)) as connection:
            connection.request("POST", path, text.encode(), fields)
            response = connection.getresponse()
            return HttpResponse(
                response.status, response.read().decode(), dict(response.getheaders())
            )

    def call(self, path: str, body: Json, headers: dict[str, str] | None = None) -> HttpResponse:
        """POST `body` to `path`, authenticated with the shared secret."""
        return self.post(path, body, {"Authorization": self.shared_secret, **(headers or {})})

    def grant(self, tenant: str = "attacker", lifetime_s: float = 3600, **changes: Any) -> Json:
        """Return a signed execution grant for `tenant`. `changes` override its fields."""
        grant = {
            "grantId": "grant",
            "nonce": "nonce",
            "language": "python",
            "capabilities": [],
            "issuedAt": _format_timestamp(-7200),
            "deadlineAt": _format_timestamp(lifetime_s),
            "lease": {"taskId": "task", "leaseId": "lease", "generation": 1},
            "scope": {"tenantId": tenant, "principalId": "worker"},
            "workspace": {"tenantId": tenant, "workspaceId": "workspace"},
            **changes,
        }
        return {**grant, "signature": signature(grant, self.grant_secret)}

    def grant_header(self, tenant: str) -> dict[str, str]:
        encoded = base64.urlsafe_b64encode(json.dumps(self.grant(tenant)).encode())
        return {"x-sandbox-grant": encoded.decode().rstrip("=")}

    def acquire(self, grant: Json | str) -> Json | None:
        """Return a Python lease, or None if `grant` is rejected. A string is sent verbatim."""
        text = grant if isinstance(grant, str) else json.dumps(grant)
        response = self.post("/kernel/acquire", f'{{"lang": "python", "grant": {text}}}')
        return dict(response.json["lease"]) if response.status == 200 else None

    def execute(self, lease: Json | None, code: str, **fields: Any) -> HttpResponse:
        return self.post("/kernel/execute", {"lease": lease, "code": code, **fields})

    def release(self, lease: Json | None) -> None:
        self.post("/kernel/release", {"lease": lease})

    def read_memory(self, grant: Json | str) -> str:
        """Return the memory store's response to a lease acquired with `grant`."""
        lease = self.acquire(grant)
        text = self.execute(lease, "memory.get('any')").text
        self.release(lease)
        return text

    def shell(self, script: str, **fields: Any) -> HttpResponse:
        """Run `script` through /exec. `fields` are added to the request."""
        return self.call("/exec", {"cmd": ["sh", "-c", script], **fields})
