"""Under a low RLIMIT_NOFILE, a run has every layer and the correct verdict, or it fails."""

import json
import resource

import pytest


def make_fd_limiter(fd_limit):
    """Return a `preexec_fn` that sets the soft RLIMIT_NOFILE to `fd_limit`."""
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (fd_limit, 4096))


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ("print ran", "ok"),
        ("print ran child", "forbidden-syscall"),
        ("print ran touch 32", "memory-limit"),
    ],
)
def test_descriptor_exhaustion_is_a_sandbox_error(stockade, subject, tmp_path, steps, verdict):
    options = [
        "--memory=16M",
        "--wall-time=60s",
        f"--rw={tmp_path}",
        "--result=-",
        "--stdout=/dev/null",
    ]
    observed_failures = set()
    for fd_limit in range(4, 90):
        process = stockade(
            "run", *options, subject, *steps.split(), preexec_fn=make_fd_limiter(fd_limit)
        )
        if process.returncode == 2:
            assert b"Too many open files" in process.stderr, fd_limit
            assert not process.stdout or json.loads(process.stdout)["verdict"] == "sandbox-error"
        else:
            result = json.loads(process.stdout)
            assert (result["verdict"], len(result["layers"])) == (verdict, 9), fd_limit
        observed_failures.add(process.returncode == 2)
    assert observed_failures == {True, False}


def test_batch_returns_every_result_despite_descriptor_exhaustion(stockade, subject):
    lines = "".join(json.dumps({"id": i, "argv": [str(subject)]}) + "\n" for i in range(5)).encode()
    observed_verdicts = set()
    for fd_limit in range(12, 130, 3):
        process = stockade(
            "batch", "--wall-time=60s", input=lines, preexec_fn=make_fd_limiter(fd_limit)
        )
        results = [json.loads(line) for line in process.stdout.splitlines()]
        assert [result["id"] for result in results] == list(range(5)), fd_limit
        for result in results:
            assert result["verdict"] == "ok" or "Too many open files" in result["error"], fd_limit
            observed_verdicts.add(result["verdict"])
    assert observed_verdicts == {"ok", "sandbox-error"}
