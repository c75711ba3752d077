"""Each verdict, the boundaries between verdicts, and the time and memory measurements."""

import os
import pty
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from system_calls import syscalls

MIB = 1 << 20
SHELL_PROFILE = "--profile shell"
IGNORE_WRITE_SIGNALS = f"ignore {signal.SIGXFSZ:d} ignore {signal.SIGPIPE:d}"


@pytest.fixture
def run_steps(stockade, subject):
    """A function that runs `subject`, with `steps` and `options` as space-separated strings."""

    def run_subject(steps, options="", **popen_options):
        return stockade.run_program(
            subject, *steps.split(), options=options.split(), **popen_options
        )

    return run_subject


@pytest.mark.parametrize(
    ("steps", "options", "verdict", "limits_hit"),
    [
        ("sleep 20", "", "ok", []),
        ("spin 20 touch 300", "--cpu-time none --wall-time none --memory none", "ok", []),
        ("spin 9000", "--cpu-time 50ms", "cpu-time-limit", ["cpu-time"]),
        ("child spin 9000", f"{SHELL_PROFILE} --cpu-time 50ms", "cpu-time-limit", ["cpu-time"]),
        (
            f"ignore {signal.SIGXCPU:d} spin 9000",
            "--cpu-time 0.05s",
            "cpu-time-limit",
            ["cpu-time"],
        ),
        ("sleep 90000", "--wall-time 50ms", "wall-time-limit", ["wall-time"]),
        (f"raise {signal.SIGSTOP:d}", "--wall-time 200ms", "wall-time-limit", ["wall-time"]),
        (
            "close 0 close 1 close 2 sleep 90000",
            "--wall-time 99ms",
            "wall-time-limit",
            ["wall-time"],
        ),
        ("touch 64", "--memory 32M", "memory-limit", ["memory"]),
        ("touch 28", "--memory 32M", "ok", []),
        ("child touch 64", f"{SHELL_PROFILE} --memory 32M", "memory-limit", ["memory"]),
        ("reserve 1024", "--memory 32M", "ok", []),
        ("reserve 100000000", "--memory 32M", "memory-limit", ["memory"]),
        ("file a 50000000", "--memory 32M", "memory-limit", ["memory"]),
        ("recurse 64000", "--memory 32M --stack 256M", "memory-limit", ["memory"]),
        ("recurse 64000", "--stack 8M", "runtime-error", []),
        ("recurse 64000", "--stack 80M", "ok", []),
        ("recurse 64000", "--stack none", "ok", []),
        ("write 1 1000 write 2 1000 file a 1000", "--output 1000", "ok", []),
        ("write 1 1001", "--output 1000", "output-limit", ["output"]),
        ("write 2 1001", "--output 1000", "output-limit", ["output"]),
        ("write 1 1001", "--output 1000 --stdout /dev/null", "output-limit", ["output"]),
        ("file a 1001", "--output 1000", "output-limit", ["output"]),
        (f"{IGNORE_WRITE_SIGNALS} write 1 9000000", "--output 1M", "output-limit", ["output"]),
        (f"{IGNORE_WRITE_SIGNALS} file a 9000", "--output 1K", "output-limit", ["output"]),
        (
            f"{IGNORE_WRITE_SIGNALS} mkdir d file d/a 9000",
            "--output 1K",
            "output-limit",
            ["output"],
        ),
        (f"{IGNORE_WRITE_SIGNALS} file /tmp/a 9000", "--output 1K", "output-limit", ["output"]),
        ("child file a 9000", f"{SHELL_PROFILE} --output 1K", "output-limit", ["output"]),
        ("file a 3000000", "--scratch 1M", "ok", ["scratch"]),
        ("threads 3", "--processes 4", "ok", []),
        ("threads 4", "--processes 4", "runtime-error", ["processes"]),
        ("orphans 50", f"{SHELL_PROFILE} --processes 8", "runtime-error", ["processes"]),
        ("child", "", "forbidden-syscall", []),
        ("thread-fork", "", "forbidden-syscall", []),
        (f"child syscall {syscalls().get('ptrace')}", SHELL_PROFILE, "forbidden-syscall", []),
        (f"ignore {signal.SIGSYS:d} child", "", "forbidden-syscall", []),
    ],
)
def test_verdict_and_limits_hit(run_steps, steps, options, verdict, limits_hit):
    run = run_steps(steps, options)
    assert (run.verdict, run.limits_hit) == (verdict, limits_hit), run.result
    assert run.exit_status == (0 if verdict == "ok" else 1)


@pytest.mark.parametrize("code", [1, 2, 125, 126, 127, 137, 255])
def test_any_nonzero_exit_code_is_a_runtime_error(run_steps, code):
    run = run_steps(f"exit {code}")
    assert (run.exit_status, run.verdict) == (1, "runtime-error")
    assert (run.exit_code, run.signal) == (code, None)


@pytest.mark.parametrize("name", ["KILL", "SEGV", "ABRT", "USR1", "TERM", "XCPU", "ALRM", "SYS"])
def test_self_raised_signal_is_a_runtime_error(run_steps, name):
    number = signal.Signals["SIG" + name]
    run = run_steps(f"raise {number:d}")
    assert (run.verdict, run.exit_code, run.signal) == ("runtime-error", None, number)


def test_self_raised_sigxfsz_is_an_output_limit(run_steps):
    assert run_steps(f"raise {signal.SIGXFSZ:d}").verdict == "output-limit"


def test_failure_near_the_memory_limit_is_a_memory_limit(run_steps):
    assert run_steps("touch 32 exit 1", "--memory 33100K").verdict == "memory-limit"
    assert run_steps("touch 32 exit 1", "--memory 36M").verdict == "runtime-error"


def test_violation_has_the_syscall_and_its_arguments(run_steps):
    run = run_steps(f"syscall {syscalls().get('ptrace')}")
    arguments = [2**64 - 1, 2, 3, 4, 5, 6]
    assert run.violation == {"syscall": "ptrace", "arch": os.uname().machine, "args": arguments}


def test_native_program_cannot_exec_itself(run_steps, subject):
    run = run_steps(f"print started exec {subject} print again")
    assert (run.stdout, run.violation["syscall"]) == (b"started\n", "execve")


def test_unknown_syscall_fails_with_enosys(run_steps):
    assert run_steps("syscall 1000").stdout == b"ENOSYS\n"


@pytest.mark.parametrize("size", ["32M", "32m", "32MB", "32MiB", "32768K", "33554432"])
def test_all_size_notations_are_equivalent(run_steps, size):
    options = f"--output {size} --stdout /dev/null"
    verdicts = [run_steps(f"write 1 {32 * MIB + extra}", options).verdict for extra in (0, 1)]
    assert verdicts == ["ok", "output-limit"]


def test_output_is_truncated_at_the_limit(run_steps, tmp_path):
    assert run_steps("write 1 9000000", "--output 1000").stdout == b"x" * 1000
    run_steps("write 1 9000000", f"--output 1000 --stdout {tmp_path}/out")
    assert (tmp_path / "out").read_bytes() == b"x" * 1000


def test_output_to_a_terminal_is_limited(run_steps):
    controller_fd, terminal_fd = pty.openpty()
    assert run_steps("write 1 2000", "--output 1000", stdout=terminal_fd).verdict == "output-limit"
    os.close(terminal_fd)
    os.close(controller_fd)


@pytest.mark.parametrize("open_channel", [os.pipe, pty.openpty])
def test_wall_time_limit_applies_while_output_is_blocked(run_steps, open_channel):
    reader, writer = open_channel()
    assert (
        run_steps("write 1 9000000", "--wall-time 300ms", stdout=writer).verdict
        == "wall-time-limit"
    )
    os.close(reader)
    os.close(writer)


def test_closed_reader_sets_broken_pipe(run_steps):
    reader, writer = os.pipe()
    os.close(reader)
    run = run_steps("write 1 9000000", stdout=writer)
    os.close(writer)
    assert (run.verdict, run.signal, run.broken_pipe) == ("runtime-error", signal.SIGPIPE, True)


def test_full_output_device_is_a_sandbox_error(run_steps):
    run = run_steps("print hello", "--stdout /dev/full")
    assert (run.exit_status, run.verdict) == (2, "sandbox-error") and "No space" in run.error


@pytest.mark.parametrize("file_pattern", [r"memory\.(max|limit_in_bytes)", r"pids\.max"])
def test_failure_to_set_a_cgroup_limit_runs_nothing(stockade, subject, tmp_path, file_pattern):
    def run_with_strace(*options):
        strace = ["strace", "-yo", tmp_path / "trace", "-e", "trace=write", *options]
        command = [*strace, *stockade.build_command("run", subject, "print", "ran")]
        return subprocess.run(command, capture_output=True)

    # The index of the write that sets the limit depends on the slot, so fail each one in turn.
    # Concurrent tests can change the slot between two runs, which a further pass compensates for.
    for write_index in [*range(1, 30)] * 5:
        process = run_with_strace("-e", f"inject=write:error=EIO:when={write_index}")
        if re.search(f"/{file_pattern}>.*INJECTED", (tmp_path / "trace").read_text()):
            assert (process.returncode, process.stdout) == (2, b"") and b"cgroup" in process.stderr
            return
    pytest.fail("the limit was never written")


@pytest.mark.parametrize("options", [[], ["--without", "seccomp"]])
def test_clock_failure_in_a_child_is_a_sandbox_error(stockade, subject, options):
    strace = ["strace", "-fo", os.devnull, "-e", "inject=clock_gettime:error=EPERM"]
    command = stockade.build_command("run", *options, subject, "exit", "0")
    process = subprocess.run([*strace, *command], capture_output=True)
    assert process.returncode == 2, process.stderr


def test_cpu_time_matches_the_process_cpu_clock(run_steps):
    run = run_steps("spin 300 show cpu-us")
    assert run.cpu_time_us == pytest.approx(int(run.stdout), rel=0.02)


def test_cpu_time_limit_is_not_rounded_up_to_a_second(run_steps):
    assert 300_000 <= run_steps("spin 9000", "--cpu-time 300ms").cpu_time_us < 900_000


def test_sleep_counts_only_as_wall_time(run_steps):
    run = run_steps("sleep 300")
    assert run.wall_time_us >= 300_000 and run.cpu_time_us < 100_000


@pytest.mark.parametrize("mib", [1, 16, 128])
def test_memory_is_the_peak_of_touched_pages(run_steps, mib):
    run = run_steps(f"reserve 512 touch {mib} sleep 10")
    assert run.memory_bytes == pytest.approx(mib * MIB, rel=0.02, abs=2 * MIB)


def test_page_cache_is_not_counted_as_memory(run_steps, tmp_path):
    input_path = tmp_path / "input"
    with input_path.open("wb") as file:
        file.truncate(96 * MIB)  # never read, so its page cache is charged to the run
    # Under a limit, reclaim adds a few MiB that vary with load. If page cache were
    # counted, memory_bytes would reach the limit.
    for limit, maximum_bytes in (("--memory 16M", 10 * MIB), ("", 4 * MIB)):
        with input_path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        run = run_steps(
            "cat -", f"--stdin {input_path} {limit} --output none --stdout /dev/null --cpu-time 30s"
        )
        assert run.verdict == "ok" and run.memory_bytes < maximum_bytes, run.result


def test_caller_memory_is_not_counted(run_steps):
    caller_allocation = b"x" * (200 * MIB)
    assert run_steps("").memory_bytes < 4 * MIB < len(caller_allocation)


def test_exit_racing_with_the_timer_is_ok_or_a_time_limit(stockade, subject):
    for step, limit in (("sleep", "wall_time"), ("spin", "cpu_time")):
        requests = [
            {"argv": [subject, step, "5"], limit: f"{limit_us}us"}
            for limit_us in range(4800, 6800, 25)
        ]
        results = stockade.run_batch(requests)
        assert len(results) == len(requests)
        allowed_verdicts = {"ok", limit.replace("_", "-") + "-limit"}
        assert {result["verdict"] for result in results} <= allowed_verdicts


def test_no_state_persists_into_the_next_run(run_steps):
    run_steps("file a 9000 file /tmp/a 9000 spin 100 touch 64", "--memory 32M")
    run_steps("threads 9", "--processes 2")
    run = run_steps("threads 9")
    assert (run.verdict, run.limits_hit) == ("ok", [])
    assert run.cpu_time_us < 50_000 and run.memory_bytes < 4 * MIB
    assert run_steps("cat a").stdout == run_steps("cat /tmp/a").stdout == b"ENOENT\n"


def test_verdicts_are_unchanged_with_64_concurrent_callers(run_steps):
    jobs = [
        ("spin 30", "--cpu-time 100ms", "ok"),
        ("spin 9000", "--cpu-time 30ms", "cpu-time-limit"),
        ("touch 12", "--memory 16M", "ok"),
        ("touch 32", "--memory 16M", "memory-limit"),
        ("write 1 9000000", "--output 64K", "output-limit"),
        ("thread-fork", "", "forbidden-syscall"),
        ("raise 11", "", "runtime-error"),
        ("threads 3", "--processes 4", "ok"),
    ] * 8
    with ThreadPoolExecutor(len(jobs)) as pool:
        futures = [
            pool.submit(run_steps, f"sleep 500 {steps}", f"{options} --wall-time none")
            for steps, options, _ in jobs
        ]
    assert [future.result().verdict for future in futures] == [verdict for *_, verdict in jobs]


def test_run_queue_wait_time_is_reported(run_steps, subject):
    core = max(os.sched_getaffinity(0))
    with subprocess.Popen([subject, "spin", "20000"]) as competitor:
        os.sched_setaffinity(competitor.pid, {core})
        run = run_steps("spin 100 show cores", f"--cpu {core}")
        competitor.kill()
    assert run.stdout == b"%d\n" % core
    assert 10_000 < run.wait_time_us <= run.wall_time_us
