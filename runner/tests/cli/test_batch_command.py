"""Tests of `stockade batch`."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

MAX_LINE_BYTES = 1 << 20


class BatchProcess(subprocess.Popen):
    """A running `stockade batch`, with unbuffered pipes."""

    def __init__(self, command):
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def send_request(self, **request):
        self.stdin.write(json.dumps(request, default=str).encode() + b"\n")

    def run_request(self, **request):
        """Send `request`, and return the next result."""
        self.send_request(**request)
        return json.loads(self.stdout.readline())


@pytest.fixture
def start_batch(stockade):
    """A function that starts a batch with `options`. The batch is killed after the test."""
    batches = []

    def start_process(*options):
        batches.append(
            BatchProcess(stockade.build_command("batch", "--wall-time", "60s", *options))
        )
        return batches[-1]

    yield start_process
    for batch in batches:
        with batch:
            batch.kill()


def parse_results(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_each_result_is_flushed_with_its_id(start_batch, subject):
    batch = start_batch()
    for request_id in (1, -(2**63), 'a\n"é', None, [1, {"test": 2}], 0.5):
        result = batch.run_request(id=request_id, argv=[subject, "print", "discarded", "cat", "-"])
        assert (result["id"], result["verdict"]) == (request_id, "ok")
    batch.stdin.close()
    assert (batch.wait(), batch.stdout.read()) == (0, b"")


def test_request_keys_are_applied_as_options(stockade, subject, tmp_path):
    (tmp_path / "in").write_text("input\n")
    steps = "cat - cat copy show env file a 2 touch 64"
    request = {
        "argv": [subject, *steps.split()],
        "stdin": tmp_path / "in",
        "stdout": tmp_path / "out",
        "stderr": None,
        "cpu_time": "9s",
        "memory": 32 << 20,
        "processes": 4,
        "env": {"A": "1"},
        "copy_in": [f"copy={tmp_path}/in"],
        "copy_out": {"a": tmp_path / "a"},
        "without": ["ipc", "network"],
        "result": tmp_path / "result",
        "log": tmp_path / "log",
    }
    [result] = stockade.run_batch([request], ["--env", "B=2", "--memory", "1G"])
    assert (result["verdict"], len(result["layers"])) == ("memory-limit", 7)
    assert (tmp_path / "out").read_text().startswith("input\ninput\n")
    assert {"A=1", "B=2"} <= set((tmp_path / "out").read_text().split())
    assert (tmp_path / "a").read_text() == "xx"
    assert json.loads((tmp_path / "result").read_text()) == result
    assert "memory-limit" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("line", "request_id", "expected_message"),
    [
        (b"{", None, "JSON"),
        (b"[]", None, "object"),
        (b"\xff\xfe{\0}\0", None, "UTF-8"),
        pytest.param(b"[" * 100_000, None, "depth", id="deep"),
        pytest.param(b"x" * (3 * MAX_LINE_BYTES), None, "longer", id="long"),
        pytest.param(b'{"id":"' + b"x" * 2000 + b'"}', None, "id", id="long-id"),
        (b'{"id":7,"id":8}', None, "duplicate"),
        (b'{"id":7,"argv":["a\\u0000b"]}', None, "NUL"),
        (b'{"id":7}', 7, "argv"),
        (b'{"id":7,"argv":[]}', 7, "argv"),
        (b'{"id":7,"argv":"/bin/true"}', 7, "argv"),
        (b'{"id":7,"argv":["/bin/true",1]}', 7, "argv"),
        (b'{"id":7,"argv":["/bin/true"],"memroy":"1M"}', 7, "memroy"),
        (b'{"id":7,"argv":["/bin/true"],"result_fd":1}', 7, "result_fd"),
        (b'{"id":7,"argv":["/bin/true"],"cpu_time":1}', 7, "unit"),
        (b'{"id":7,"argv":["/bin/true"],"memory":-1}', 7, "memory"),
        (b'{"id":7,"argv":["/bin/true"],"memory":["1M"]}', 7, "memory"),
        (b'{"id":7,"argv":["/bin/true"],"stdout":1}', 7, "stdout"),
        (b'{"id":7,"argv":["/bin/true"],"env":{"A":1}}', 7, "env"),
        (b'{"id":7,"argv":["/bin/true"],"profile":"missing"}', 7, "missing"),
    ],
)
def test_invalid_line_yields_an_error_and_the_batch_continues(
    stockade, line, request_id, expected_message
):
    process = stockade("batch", input=b"\n" + line + b'\n{"id":9,"argv":["/bin/true"]}\n')
    invalid, valid = parse_results(process)
    assert (invalid["id"], invalid["verdict"]) == (request_id, "sandbox-error")
    assert invalid["error"].startswith("line 2: ") and expected_message in invalid["error"]
    assert (valid["id"], valid["verdict"], process.returncode) == (9, "ok", 2)


def test_accepts_byte_order_mark_crlf_and_mixed_case(stockade):
    line = b'{"id":1,"argv":["/bin/true"],"CPU-Time":"9S"}'
    process = stockade("batch", input=b"\xef\xbb\xbf" + line + b"\r\n\r\n \t\r\n" + line)
    assert [result["verdict"] for result in parse_results(process)] == ["ok", "ok"]


@pytest.mark.parametrize("line_ending", [b"", b"\n"])
def test_line_length_limit_is_exact(stockade, line_ending):
    for length, verdict in ((MAX_LINE_BYTES, "ok"), (MAX_LINE_BYTES + 1, "sandbox-error")):
        process = stockade("batch", input=b'{"argv":["/bin/true"]}'.ljust(length) + line_ending)
        assert [result["verdict"] for result in parse_results(process)] == [verdict]


@pytest.mark.parametrize(
    "options", ["--jobs 0", "--jobs 9999", "--jobs 1000 --pin", "--profile x", "file"]
)
def test_invalid_command_line_runs_nothing(stockade, options):
    process = stockade("batch", *options.split(), input=b'{"argv":["/bin/true"]}\n')
    assert (process.returncode, process.stdout, process.stderr.count(b"\n")) == (2, b"", 1)


def test_jobs_run_concurrently(start_batch, subject):
    batch = start_batch("--jobs", "2")
    batch.send_request(id="slow", argv=[subject, "sleep", "50000"])
    assert batch.run_request(id="fast", argv=[subject])["id"] == "fast"


def test_concurrent_results_match_their_requests(stockade, subject):
    requests = [{"id": i, "argv": [subject, "exit", str(i % 200)]} for i in range(400)]
    results = stockade.run_batch(requests, ["--jobs", "16"])
    assert sorted((result["id"], result["exit_code"]) for result in results) == [
        (i, i % 200) for i in range(400)
    ]


def test_pin_restricts_a_job_to_one_core(stockade, subject, tmp_path):
    stockade.run_batch(
        [{"argv": [subject, "show", "cores"], "stdout": tmp_path / "out"}], ["--pin"]
    )
    assert (tmp_path / "out").read_text() == f"{max(os.sched_getaffinity(0))}\n"


def test_prepared_sandbox_has_no_state_from_the_previous_request(start_batch, subject, tmp_path):
    batch = start_batch()
    secret, output_path = tmp_path / "secret", tmp_path / "out"
    secret.write_text("secret")
    for _ in range(3):
        steps = ["cat", secret, "file", "a", "1", "spin", "60", "touch", "64"]
        first = batch.run_request(
            argv=[subject, *steps], ro=secret, env="SECRET=1", memory="32M", cpu=0
        )
        assert first["verdict"] == "memory-limit"
        for path in (secret, "a"):
            result = batch.run_request(
                argv=[subject, "show", "env", "show", "cores", "cat", path], stdout=output_path
            )
            lines = output_path.read_text().split()
            assert lines[-1] == "ENOENT" and "SECRET=1" not in lines
            assert {int(line) for line in lines if line.isdigit()} == os.sched_getaffinity(0)
            assert result["limits_hit"] == [] and result["cpu_time_us"] < 50_000
    assert len(batch.run_request(argv=[subject], without="all")["layers"]) == 0
    assert len(batch.run_request(argv=[subject])["layers"]) == 9
    assert batch.run_request(argv=[subject, "child"], profile="shell")["verdict"] == "ok"
    assert batch.run_request(argv=[subject, "child"])["verdict"] == "forbidden-syscall"


def test_modified_profile_file_is_reloaded(start_batch, subject, tmp_path):
    batch = start_batch()
    profile = tmp_path / "profile.yaml"
    for version_index in range(20):  # more versions than PROFILE_CACHE_SIZE
        base, verdict = (("shell", "ok"), ("native", "forbidden-syscall"))[version_index % 2]
        profile.write_text(f"version: 1\nextends: {base}\n" + "\n" * version_index)
        assert batch.run_request(argv=[subject, "child"], profile=profile)["verdict"] == verdict


def test_descriptors_children_and_memory_do_not_leak(start_batch, subject):
    batch = start_batch()

    def measure_resource_usage(run_count):
        """Return the descriptor, child and resident page counts after `run_count` runs."""
        for i in range(run_count):
            batch.run_request(
                argv=[subject, "child"] if i % 3 else ["/missing"], env=["A=" + "b" * 9000]
            )
        children = Path(f"/proc/{batch.pid}/task/{batch.pid}/children").read_text().split()
        pages = int(Path(f"/proc/{batch.pid}/statm").read_text().split()[1])
        return len(list(Path(f"/proc/{batch.pid}/fd").iterdir())), len(children), pages

    before, after = measure_resource_usage(30), measure_resource_usage(300)
    assert all(
        new <= old + tolerance
        for old, new, tolerance in zip(before, after, (40, 4, 256), strict=True)
    )


@pytest.mark.parametrize("target", ["results", "requests", "log"])
@pytest.mark.parametrize("key", ["stdout", "rw"])
def test_program_cannot_write_to_batch_input_results_or_log(
    stockade, subject, tmp_path, target, key
):
    files = {name: tmp_path / name / "file" for name in ("results", "requests", "log")}
    for file in files.values():
        file.parent.mkdir()
    request = {
        "argv": [subject, "print", "x"],
        key: files[target] if key == "stdout" else tmp_path / target,
    }
    files["requests"].write_text(json.dumps(request, default=str))
    with files["requests"].open() as requests, files["results"].open("w") as results:
        stockade("batch", "--log", files["log"], stdin=requests, stdout=results)
    assert json.loads(files["results"].read_text())["verdict"] == "sandbox-error"
    assert files["requests"].read_text().startswith("{")


def test_concurrent_log_lines_are_not_interleaved(stockade, subject, tmp_path):
    stockade.run_batch([{"argv": [subject]}] * 100, ["--jobs", "8", "--log", tmp_path / "log"])
    lines = (tmp_path / "log").read_text().splitlines()
    assert len(lines) >= 100 and all(line.count("INFO") == 1 for line in lines)


@pytest.mark.parametrize("is_busy", [False, True])
def test_sigterm_cancels_running_requests_and_ends_the_batch(
    start_batch, subject, process_tracker, tmp_path, is_busy
):
    batch = start_batch("--jobs", "3")
    batch.run_request(argv=[subject])
    if is_busy:
        batch.send_request(
            argv=[subject, "print", process_tracker.marker, "sleep", "50000"],
            stdout=tmp_path / "out",
        )
        assert batch.run_request(argv=[subject])["verdict"] == "ok"
    batch.send_signal(signal.SIGTERM)
    assert (batch.wait(), process_tracker.find_pids()) == (1, [])
    assert [json.loads(line)["verdict"] for line in batch.stdout] == ["cancelled"] * is_busy


def test_batch_exits_when_stdout_is_closed(start_batch, subject):
    batch = start_batch("--jobs", "3")
    batch.stdout.close()
    batch.send_request(argv=[subject])
    assert batch.wait() == 2
