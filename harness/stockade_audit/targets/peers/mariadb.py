"""A temporary MariaDB server on the isolated environment's loopback interface."""

import shutil
import subprocess
from pathlib import Path

from stockade_audit.core.errors import UsageError
from stockade_audit.isolation.trial_environment import ServerStartError, TrialEnvironment

PORT = 3306
_START_TIMEOUT_S = 60


def find_programs() -> tuple[str, str]:
    """Return the paths of the server and the client."""
    server = shutil.which("mariadbd") or shutil.which("/usr/sbin/mariadbd")
    client = shutil.which("mariadb")
    if not (server and client):
        raise UsageError("HUSTOJ needs MariaDB; install the package mariadb-server")
    return server, client


class Database:
    """A server without accounts or InnoDB, so that it starts from an empty `directory`."""

    def __init__(self, environment: TrialEnvironment, directory: Path) -> None:
        server, self._client = find_programs()
        directory.mkdir(mode=0o700)
        self._socket = directory / "socket"
        options = [
            *("--no-defaults", "--user=root", "--skip-grant-tables", "--skip-innodb"),
            *("--default-storage-engine=MyISAM", "--bind-address=127.0.0.1", f"--port={PORT}"),
            *("--key-buffer-size=1M", "--aria-pagecache-buffer-size=1M", "--skip-name-resolve"),
            *(f"--datadir={directory}", f"--tmpdir={directory}", f"--socket={self._socket}"),
        ]
        try:
            self._server = environment.start_server(
                [server, *options], "ready for connections", _START_TIMEOUT_S
            )
        except ServerStartError as error:
            raise UsageError(f"MariaDB did not start: {str(error)[-400:]}") from error

    def run_query(self, sql: str, *options: str) -> str:
        """Execute `sql` and return the rows as tab-separated text."""
        completed = subprocess.run(
            [self._client, "--no-defaults", "-BNr", f"--socket={self._socket}", *options],
            input=sql.encode(),
            capture_output=True,
        )
        if completed.returncode:
            raise UsageError(f"MariaDB rejected a query: {completed.stderr.decode()[-400:]}")
        return completed.stdout.decode(errors="replace")

    def stop_server(self) -> None:
        self._server.kill()
        self._server.wait()
