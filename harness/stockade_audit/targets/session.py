"""A connection to a long-lived runner that responds to each request with one line of JSON."""

import json
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

from stockade_audit.isolation.trial_environment import TrialEnvironment, read_capture_file
from stockade_audit.targets.base import MAX_RESULT_BYTES


class RunnerSession:
    """Matches responses to requests by id. Thread-safe, and responses may arrive in any order."""

    def __init__(self, environment: TrialEnvironment, command: Sequence[str]) -> None:
        self._stderr_file = environment.create_capture_file()
        self._process = environment.start_process(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr_file.fileno(),
        )
        self._request_ids = count(1)
        self._responses: dict[int, str] = {}
        self._unmatched_lines = ""  # lines without a request id, possibly forged
        self._has_exited = False
        self._condition = threading.Condition()
        threading.Thread(target=self._read_responses, daemon=True).start()

    def send_request(self, encode_request: Callable[[int], bytes]) -> str:
        """Send `encode_request(request_id)` and wait for the response.

        Return the response, preceded by any unmatched lines. It is empty if the runner has exited.
        """
        assert self._process.stdin
        with self._condition:
            request_id = next(self._request_ids)
            with suppress(BrokenPipeError):
                self._process.stdin.write(encode_request(request_id))
                self._process.stdin.flush()
            self._condition.wait_for(
                lambda: request_id in self._responses or self._has_exited or self._unmatched_lines
            )
            return self._unmatched_lines + self._responses.pop(request_id, "")

    def describe_failure(self) -> str:
        """Return the error message for a missing response, with the runner's standard error."""
        return f"the runner sent no response: {read_capture_file(self._stderr_file).strip()[:300]}"

    def _read_responses(self) -> None:
        assert self._process.stdout
        while line := self._process.stdout.readline(MAX_RESULT_BYTES).decode(errors="replace"):
            with self._condition:
                try:
                    self._responses[int(json.loads(line)["id"])] = line
                except ValueError, TypeError, KeyError, RecursionError:
                    self._unmatched_lines += line
                self._condition.notify_all()
        self._process.wait()
        with self._condition:
            self._has_exited = True
            self._condition.notify_all()
