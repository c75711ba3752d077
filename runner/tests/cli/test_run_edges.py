"""Kernel edge cases in which a program could evade a verdict, a limit or a path check."""

import json
import os
import signal
import subprocess

import pytest

from stockade_audit.core.deadline import wait_until

MIB = 1 << 20
HEADER_NAMES = "fcntl pthread signal stdio stdlib sys/mman sys/stat sys/syscall sys/time unistd"
HEADERS = "".join(f"#include <{name}.h>\n" for name in HEADER_NAMES.split())

# Programs that abort a forbidden system call while its seccomp notification is still unread.
ABORTED_SYSCALL_SOURCES = {
    "by a signal": """
        static void ignore_signal(int number) { (void)number; }
        int main(int argc, char **argv) {
            sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, atoi(argv[1])}}, NULL);
            syscall(SYS_ptrace, -1, 0, 0, 0);
            _exit(0);
        }""",
    "by another thread's exit": """
        static void *call_ptrace(void *unused) { syscall(SYS_ptrace, -1, 0, 0, 0); return unused; }
        int main(int argc, char **argv) {
            pthread_t thread;
            pthread_create(&thread, NULL, call_ptrace, NULL);
            usleep(100000);
            _exit(0);
        }""",
}


@pytest.mark.parametrize("abort_method", ABORTED_SYSCALL_SOURCES)
def test_syscall_aborted_while_the_supervisor_is_stopped_is_a_violation(
    stockade, compile_c, process_tracker, abort_method
):
    source = ABORTED_SYSCALL_SOURCES[abort_method].replace(
        "int main(int argc, char **argv) {",
        'int main(int argc, char **argv) { char byte; write(1, "!", 1); read(0, &byte, 1);',
    )
    program = compile_c(HEADERS + source, "-pthread", "-w")
    read_fd, write_fd = os.pipe()
    command = stockade.build_command(
        "run",
        "--result-fd",
        write_fd,
        "--wall-time",
        "60s",
        "--",
        program,
        "50",
        process_tracker.marker,
    )
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, pass_fds=[write_fd]) as runner:
        os.close(write_fd)
        assert runner.stdout.read(1) == b"!"
        runner.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, runner.pid, os.WSTOPPED)
        runner.stdin.close()
        try:
            # Init has the supervisor's command line, and exits only after the program has.
            wait_until(lambda: len(process_tracker.find_pids()) == 1, timeout_s=60, interval_s=0.02)
        finally:
            runner.send_signal(signal.SIGCONT)
        with os.fdopen(read_fd) as file:
            result = json.load(file)
    assert (result["verdict"], result["exit_code"]) == ("forbidden-syscall", 0)
    assert result["violation"]["syscall"] == "unknown"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("volatile char *p = malloc(1L << 44); *p = 1;", "memory-limit"),
        ("volatile char *p = realloc(malloc(1 << 20), 1L << 44); *p = 1;", "memory-limit"),
        ("volatile char *p = malloc(1L << 44); return p != NULL;", "ok"),
        ("volatile char *p = malloc(1L << 30); *p = 1;", "ok"),
        ("volatile char *p = malloc(1L << 30); *p = 1; abort();", "runtime-error"),
        ("static volatile char all[1L << 44]; all[argc] = 1;", "memory-limit"),
    ],
)
def test_allocation_failure_is_distinguished_from_a_crash(stockade, compile_c, body, verdict):
    source = f"{HEADERS}int main(int argc, char **argv) {{ {body} return 0; }}"
    flags = ["-mcmodel=medium"] if os.uname().machine == "x86_64" else []
    assert (
        stockade.run_program(compile_c(source, *flags), options=["--memory", "64M"]).verdict
        == verdict
    )


def test_memory_peak_is_reported_even_if_page_cache_later_exceeds_it(stockade, compile_c, tmp_path):
    data = tmp_path / "data"
    with data.open("wb") as file:
        file.write(os.urandom(MIB) * 96)
        file.flush()
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    source = """int main(void) {
        static char chunk[65536];
        char *spike = mmap(NULL, 32 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        munmap(spike, 32 << 20);
        usleep(1000000);
        while (read(0, chunk, sizeof chunk) > 0) continue;
    }"""
    run = stockade.run_program(
        compile_c(HEADERS + source), options=["--stdin", data, "--memory", "64M"]
    )
    assert run.verdict == "ok" and 31 * MIB < run.memory_bytes < 35 * MIB, run


def test_unlinked_open_files_count_toward_the_scratch_limit(stockade, compile_c, tmp_path):
    source = """int main(int argc, char **argv) {
        static char chunk[1 << 20];
        for (int i = 0; i < 8; i++) {
            int fd = open(argv[1], O_TMPFILE | O_WRONLY, 0600);
            if (fd < 0 || write(fd, chunk, sizeof chunk) < 0) return 1;
        }
        sleep(30);
    }"""
    options = ["--rw", tmp_path, "--scratch", "4M"]
    run = stockade.run_program(compile_c(HEADERS + source), tmp_path, options=options)
    assert run.verdict == "output-limit" and "scratch" in run.limits_hit


@pytest.mark.parametrize("without", [[], ["--without", "mount"]])
def test_tree_too_deep_to_measure_exceeds_the_limit_and_is_removed(
    stockade, subject, compile_c, tmp_path, without
):
    source = """int main(int argc, char **argv) {
        if (argc > 1 && chdir(argv[1])) return 2;
        for (int i = 0; i < (argc > 1 ? 150 : 3000); i++)
            if (mkdir("d", 0700) || chdir("d")) return 1;
    }"""
    arguments = [] if without else [tmp_path]
    options = without or ["--rw", tmp_path]
    assert stockade.run_program(
        compile_c(HEADERS + source), *arguments, options=options
    ).verdict == ("output-limit")
    assert stockade.run_program(subject, "mkdir", "d", options=without).verdict == "ok"


@pytest.mark.parametrize(
    "option", ["--stdin={}/link/secret", "--copy-in=a={}/link/secret", "--stdout={}/link/secret"]
)
def test_symlink_in_a_writable_directory_is_not_followed(stockade, subject, tmp_path, option):
    writable, outside = tmp_path / "writable", tmp_path / "outside"
    writable.mkdir()
    outside.mkdir()
    (outside / "secret").write_text("unchanged")
    (writable / "link").symlink_to(outside)
    process = stockade(
        "run", "--rw", writable, option.format(writable), "--", subject, "print", "ran"
    )
    assert process.returncode == 2 and b"is in a writable path" in process.stderr
    assert (outside / "secret").read_text() == "unchanged"


def test_rejects_writable_directory_with_a_set_id_file(stockade, subject, tmp_path):
    (tmp_path / "tool").touch()
    (tmp_path / "tool").chmod(0o4600)
    run = stockade.run_program(subject, "print", "ran", options=["--rw", tmp_path])
    assert run.verdict == "sandbox-error" and "set-id file tool" in run.error


def test_ownership_is_restored_on_a_file_system_without_id_mapped_mounts(
    stockade, subject, tmp_path
):
    directory = tmp_path / "ramfs"
    directory.mkdir()
    script = """
        mount -t ramfs -o mode=700 none "$1" && echo old > "$1/old" && chown -R 1234:2345 "$1" &&
        STOCKADE_STATE_DIR="$1-state" "$2" run --rw "$1" -- "$3" file "$1/old" 1 file "$1/new" 2 &&
        stat -c '%u:%g %a %s' "$1/old" "$1/new" && stat -c '%u:%g %a' "$1"
    """
    command = ["unshare", "--mount", "sh", "-c", script, "sh", directory, stockade.path, subject]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert process.stdout == "1234:2345 644 1\n1234:2345 644 2\n1234:2345 700\n", process.stderr


def test_two_runs_connected_by_fifos_do_not_deadlock(stockade, tmp_path):
    request_fifo, response_fifo = tmp_path / "request_fifo", tmp_path / "response_fifo"
    os.mkfifo(request_fifo)
    os.mkfifo(response_fifo)
    arguments = ["run", "--wall-time", "60s"]
    echo_arguments = [*arguments, "--stdin", request_fifo, "--stdout", response_fifo]
    sender_arguments = [*arguments, "--stdin", response_fifo, "--stdout", request_fifo]
    # The sender must wait for the response, or it could close response_fifo before echo opens it.
    sender_script = 'echo a && read response && [ "$response" = a ]'
    with subprocess.Popen(stockade.build_command(*echo_arguments, "--", "head", "-n1")) as echo:
        sender = stockade(*sender_arguments, "--", "/bin/sh", "-c", sender_script)
    assert (echo.returncode, sender.returncode) == (0, 0)
