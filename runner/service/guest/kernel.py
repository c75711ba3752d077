"""The driver of a Python lease. It runs inside the sandbox, on Python 3.8 or later.

guest.h defines its protocol and the constants that are duplicated here.
"""

from __future__ import annotations

import ast
import contextlib
import json
import linecache
import os
import socket
import sys
import traceback
import types

CONTROL_FD, BRIDGE_FD = 3, 4
CALL_FD_COUNT = 3
CALL_EXPRESSION, CALL_RESET, CALL_SNAPSHOT = b"e", b"r", b"s"
REPLY_VALUE, REPLY_ERROR = b"v", b"e"
MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_MESSAGE_CHARACTERS = 65536
MAX_SOURCE_CHARACTERS = 16 * 1024 * 1024
SOURCE_OVERHEAD_CHARACTERS = 1024
BRIDGE_TIMEOUT_SECONDS = 30
FILENAME_PREFIX = "<call-"
JSON_ERRORS = (TypeError, ValueError, RecursionError)


def receive_with_fds(channel: socket.socket, fd_count: int) -> tuple[bytes, list[int]]:
    """Return one byte from `channel`, and the up to `fd_count` descriptors that it carries."""
    data, control, _, _ = channel.recvmsg(1, socket.CMSG_LEN(4 * fd_count), socket.MSG_CMSG_CLOEXEC)
    return data, list(memoryview(control[0][2]).cast("i")) if control else []


def encode_json(value: object) -> bytes:
    return json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode()


def estimate_parse_cost(encoded: bytes) -> int:
    """Return a cost that covers both of the front's limits on JSON: bytes and number of values."""
    return len(encoded) + 4 * sum(encoded.count(delimiter) for delimiter in b",[{")


class Memory:
    """A read-only client of the platform's memory store. User code has it as `memory`."""

    def __init__(self) -> None:
        self._bridge = socket.socket(fileno=BRIDGE_FD)

    def query(self, sql: str) -> object:
        return self._send_request(op="query", sql=sql)

    def retrieve(self, anchors: list[str] | None = None, kinds: list[str] | None = None) -> object:
        return self._send_request(
            op="retrieve", anchors=anchors or [], **({"kinds": kinds} if kinds else {})
        )

    def get(self, id: str) -> object:
        return self._send_request(op="get", id=id)

    def write(self, *_args: object, **_options: object) -> None:
        raise RuntimeError("memory is read-only in the sandbox")

    def _send_request(self, **request: object) -> object:
        try:
            self._bridge.send(b"c")
            _, fds = receive_with_fds(self._bridge, 1)
            with socket.socket(fileno=fds[0]) as connection:
                connection.settimeout(BRIDGE_TIMEOUT_SECONDS)
                connection.sendall(encode_json(request))
                connection.shutdown(socket.SHUT_WR)
                with connection.makefile("rb") as response:
                    status, body = int(response.readline()), response.read()
            if 200 <= status < 300:
                return json.loads(body)
        except (OSError, IndexError, *JSON_ERRORS) as error:
            raise RuntimeError(f"memory bridge failed: {error}") from None
        raise RuntimeError(f"memory bridge failed: {status} {body.decode(errors='replace')}")


class Interpreter:
    def __init__(self) -> None:
        self.memory = Memory()
        self.call_count = 0
        self.source_sizes: dict[str, int] = {}  # by file name, oldest first
        self.total_source_size = 0
        # The file name, first line and last line of each top-level function and class.
        self.definitions: dict[str, tuple[str, int, int]] = {}
        self.namespace: dict[str, object] = {}
        self.reset_namespace()

    def reset_namespace(self) -> None:
        # A real module, so that pickle, dataclasses and multiprocessing find its definitions.
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        self.namespace = vars(module)
        self.namespace["memory"] = self.memory
        self.definitions.clear()

    def register_source(self, code: str) -> str:
        """Add `code` to linecache, for tracebacks and snapshots, and return its file name."""
        self.call_count += 1
        filename = f"{FILENAME_PREFIX}{self.call_count}>"
        lines = [line.decode() for line in code.encode().splitlines(keepends=True)]
        linecache.cache[filename] = (len(code), None, lines, filename)
        self.source_sizes[filename] = len(code) + SOURCE_OVERHEAD_CHARACTERS
        self.total_source_size += self.source_sizes[filename]
        while self.total_source_size > MAX_SOURCE_CHARACTERS:
            oldest = next(iter(self.source_sizes))
            self.total_source_size -= self.source_sizes.pop(oldest)
            linecache.cache.pop(oldest, None)
        return filename

    def run_program(self, code: str, filename: str) -> object:
        """Return the value of the final expression statement, or else of the global `_result`."""
        tree = ast.parse(code, filename)
        for node in tree.body:
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                first_line = min(part.lineno for part in [node, *node.decorator_list])
                self.definitions[node.name] = (filename, first_line, node.end_lineno or first_line)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        if tree.body:
            exec(compile(tree, filename, "exec", dont_inherit=True), self.namespace)
        if not isinstance(last, ast.Expr):
            return self.namespace.pop("_result", None)
        expression = compile(ast.Expression(last.value), filename, "eval", dont_inherit=True)
        value = eval(expression, self.namespace)
        self.namespace.pop("_result", None)
        return value

    def execute_code(self, code: str, is_expression: bool) -> tuple[bytes, bytes]:
        if is_expression:
            code = code.strip()
        filename = self.register_source(code)
        try:
            if is_expression:
                value = eval(compile(code, filename, "eval", dont_inherit=True), self.namespace)
            else:
                value = self.run_program(code, filename)
        except SystemExit:
            raise
        except BaseException as error:
            return REPLY_ERROR, format_traceback(error)
        try:
            encoded = b"" if value is None else encode_json(value)
        except Exception as error:
            return REPLY_ERROR, f"kernel protocol error: {error}".encode(errors="replace")
        if len(encoded) > MAX_REPLY_BYTES:
            return REPLY_ERROR, b"kernel protocol error: the value's JSON is larger than 8 MiB"
        return REPLY_VALUE, encoded

    def find_source(self, key: str, value: object) -> str:
        name = getattr(value, "__name__", key)
        filename, first_line, last_line = self.definitions.get(name, ("", 1, 0))
        source = "".join(linecache.getlines(filename)[first_line - 1 : last_line]).rstrip()
        return source or "<source unavailable>"

    def encode_global(self, key: str, value: object) -> tuple[str, bytes]:
        """Return the snapshot's group for one global, and its entry in that group."""
        if isinstance(value, (types.FunctionType, type)):
            return "functions", encode_json({"key": key, "source": self.find_source(key, value)})
        try:
            return "variables", encode_json({"key": key, "value": value, "serializable": True})
        except JSON_ERRORS:
            return "oversized", encode_json(key)

    def create_snapshot(self) -> bytes:
        groups: dict[str, list[bytes]] = {"variables": [], "functions": [], "oversized": []}
        remaining_budget = MAX_REPLY_BYTES // 2
        for key, value in list(self.namespace.items()):
            if key.startswith("_") or key == "memory" or isinstance(value, types.ModuleType):
                continue
            group, entry = self.encode_global(key, value)
            if estimate_parse_cost(entry) > remaining_budget:
                group, entry = "oversized", encode_json(key)
            remaining_budget -= estimate_parse_cost(entry)
            groups[group].append(entry)
        members = (b'"%s":[%s]' % (name.encode(), b",".join(groups[name])) for name in groups)
        return b"{%s}" % b",".join(members)

    def handle_call(self, call_kind: bytes, code: str) -> tuple[bytes, bytes]:
        """Return the kind and the payload of the reply."""
        if call_kind == CALL_RESET:
            self.reset_namespace()
            return REPLY_VALUE, b""
        if call_kind != CALL_SNAPSHOT:
            return self.execute_code(code, is_expression=call_kind == CALL_EXPRESSION)
        try:
            return REPLY_VALUE, self.create_snapshot()
        except Exception as error:
            return REPLY_ERROR, format_traceback(error)


def format_traceback(error: BaseException) -> bytes:
    """Return the last MAX_MESSAGE_CHARACTERS of the traceback, without this driver's frames."""
    frames = error.__traceback__
    while frames and not frames.tb_frame.f_code.co_filename.startswith(FILENAME_PREFIX):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    return text[-MAX_MESSAGE_CHARACTERS:].encode(errors="replace")


def redirect_output(stdout_fd: int, stderr_fd: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os.dup2(stdout_fd, 1)
    os.dup2(stderr_fd, 2)


def main() -> None:
    control = socket.socket(fileno=CONTROL_FD)
    control.set_inheritable(False)
    null_fd = os.open(os.devnull, os.O_WRONLY)
    interpreter = Interpreter()
    driver_pid = os.getpid()
    while True:
        call_kind, fds = receive_with_fds(control, CALL_FD_COUNT)
        if len(fds) != CALL_FD_COUNT:
            return
        code_fd, stdout_fd, stderr_fd = fds
        code = os.pread(code_fd, os.fstat(code_fd).st_size, 0).decode()
        redirect_output(stdout_fd, stderr_fd)
        for fd in fds:
            os.close(fd)
        reply_kind, payload = interpreter.handle_call(call_kind, code)
        redirect_output(null_fd, null_fd)
        if os.getpid() != driver_pid:  # the code forked, and this is the child
            return
        control.sendall(b"%s %d\n%s" % (reply_kind, len(payload), payload))


if __name__ == "__main__":
    # reset_namespace replaces this module in sys.modules, so keep a reference to it.
    _driver_module = sys.modules["__main__"]
    try:
        main()
    finally:
        os._exit(0)  # does not wait for threads that the code left running
