"""Mixed runs through `batch` and `run`, while their supervisors are killed at random.

$SOAK_RUNS sets the number of runs. Run pytest with -s to see the counts and latencies.
"""

import json
import math
import os
import random
import shlex
import signal
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from stockade_audit.core.deadline import wait_until
from stockade_audit.isolation.mountinfo import read_mounts

RUN_COUNT = int(os.environ.get("SOAK_RUNS", "3000"))
CALLER_COUNT = 3


class Workload(NamedTuple):
    weight: int
    steps: str
    options: dict
    expected_verdict: str


WORKLOADS = [
    Workload(40, "", {}, "ok"),
    Workload(10, "file note 5000 touch 2 threads 3", {}, "ok"),
    Workload(10, "orphans 3", {"profile": "shell"}, "ok"),
    Workload(8, "exit 3", {}, "runtime-error"),
    Workload(8, "raise 11", {}, "runtime-error"),
    Workload(8, "child", {}, "forbidden-syscall"),
    Workload(6, "write 1 9000", {"output": "4K"}, "output-limit"),
    Workload(3, "touch 32", {"memory": "8M"}, "memory-limit"),
    Workload(3, "spin 5000", {"cpu_time": "3ms"}, "cpu-time-limit"),
    Workload(4, "sleep 5000", {"wall_time": "3ms"}, "wall-time-limit"),
]


@dataclass
class SoakCaller:
    """Submits random workloads, one at a time, and records the results."""

    start_stockade: Callable[..., subprocess.Popen]
    base_argv: list
    rng: random.Random
    unexpected_results: list = field(default_factory=list)
    latencies_s: list = field(default_factory=list)  # of batch runs of the empty workload
    run_count: int = 0
    kill_count: int = 0

    def choose_workload(self):
        """Return the argv, the options and the expected verdict of a random workload."""
        [workload] = self.rng.choices(WORKLOADS, [each.weight for each in WORKLOADS])
        argv = [*self.base_argv, *workload.steps.split()]
        return argv, {"wall_time": "60s", **workload.options}, workload.expected_verdict

    def check_result(self, result_json, argv, expected_verdict):
        self.run_count += 1
        result = json.loads(result_json)
        if result["verdict"] != expected_verdict or len(result["layers"]) != 9:
            self.unexpected_results.append((argv, result))

    def send_request(self, batch):
        argv, options, expected_verdict = self.choose_workload()
        batch.stdin.write(json.dumps({"argv": argv, **options}).encode() + b"\n")
        batch.stdin.flush()
        return argv, expected_verdict

    def run_request(self, batch):
        start_s = time.perf_counter()
        argv, expected_verdict = self.send_request(batch)
        result_json = batch.stdout.readline()
        if argv == self.base_argv:
            self.latencies_s.append(time.perf_counter() - start_s)
        self.check_result(result_json, argv, expected_verdict)

    def kill_after_random_delay(self, supervisor):
        time.sleep(self.rng.uniform(0, 0.004))
        supervisor.kill()
        self.kill_count += supervisor.wait() == -signal.SIGKILL

    def run_and_kill_batch(self):
        with self.start_stockade("batch") as batch:
            for _ in range(self.rng.randrange(40)):
                self.run_request(batch)
            self.send_request(batch)
            self.kill_after_random_delay(batch)

    def run_or_kill_single_command(self):
        argv, options, expected_verdict = self.choose_workload()
        flags = [f"--{name}={value}" for name, value in options.items()]
        with self.start_stockade("run", "--stdout=/dev/null", "--result=-", *flags, *argv) as run:
            if self.rng.random() < 0.3:
                self.kill_after_random_delay(run)
            else:
                self.check_result(run.stdout.read(), argv, expected_verdict)

    def run_with_kills(self, min_run_count):
        while self.run_count < min_run_count:
            self.run_and_kill_batch()
            for _ in range(5):
                self.run_or_kill_single_command()


class ResourceUsage(NamedTuple):
    fd_count: int
    resident_pages: int


def measure_resource_usage(pid):
    time.sleep(0.3)  # lets the batch finish preparing its next sandbox
    fd_count = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return ResourceUsage(fd_count, int(Path(f"/proc/{pid}/statm").read_text().split()[1]))


def read_unreclaimable_kib():
    fields = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())
    return int(fields["SUnreclaim"].split()[0])


def build_join_prefix(cgroup):
    """Return a command prefix that joins `cgroup`; `preexec_fn` is not safe with threads."""
    filename = "tasks" if cgroup.version == 1 else "cgroup.procs"
    paths = (shlex.quote(str(directory / filename)) for directory in cgroup.directories)
    return ["sh", "-c", "".join(f"echo 0 >{path} && " for path in paths) + 'exec "$@"', "sh"]


def test_killed_supervisors_cause_no_wrong_verdict_and_no_leak(
    stockade, subject, process_tracker, cgroup_tree, tmp_path
):
    state_directory = tmp_path / "state"
    environment = {
        **os.environ,
        "STOCKADE_STATE_DIR": str(state_directory),
        "STOCKADE_CGROUP": str(cgroup_tree.root.get_child("runs").create_directories().memory),
    }

    def start_stockade(*arguments):
        return subprocess.Popen(
            [*build_join_prefix(cgroup_tree.leaf), *stockade.build_command(*arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )

    argv = [str(subject), "eprint", process_tracker.marker]
    callers = [
        SoakCaller(start_stockade, argv, random.Random(seed)) for seed in range(CALLER_COUNT)
    ]
    # The first caller uses one batch throughout, and never kills it.
    persistent_caller, *killing_callers = callers
    runs_per_caller = math.ceil(RUN_COUNT / CALLER_COUNT)
    initial_unreclaimable_kib = read_unreclaimable_kib()
    with ThreadPoolExecutor() as pool, start_stockade("batch") as batch:
        futures = [
            pool.submit(caller.run_with_kills, runs_per_caller) for caller in killing_callers
        ]

        def have_others_finished():
            return all(future.done() for future in futures)

        for _ in range(200):
            persistent_caller.run_request(batch)
        usage_before = measure_resource_usage(batch.pid)
        # Run no faster than the other callers, so that the load is constant from start to end.
        while not have_others_finished() or persistent_caller.run_count < runs_per_caller:
            max_run_count = max(caller.run_count for caller in killing_callers)
            if persistent_caller.run_count < max_run_count or have_others_finished():
                persistent_caller.run_request(batch)
            else:
                time.sleep(0.001)
        usage_after = measure_resource_usage(batch.pid)
        for future in futures:
            future.result()

    slot_count = len(list(state_directory.glob("[0-9]*")))
    run_count = sum(caller.run_count for caller in callers)
    kill_count = sum(caller.kill_count for caller in callers)
    latencies_s = killing_callers[0].latencies_s
    sample_size = len(latencies_s) // 10
    first_ms = statistics.median(latencies_s[:sample_size]) * 1e3
    last_ms = statistics.median(latencies_s[-sample_size:]) * 1e3
    print(f"\n{run_count} runs, {kill_count} supervisors killed, {slot_count} slots")
    print(f"median latency: {first_ms:.2f} ms in the first 10%, {last_ms:.2f} ms in the last 10%")
    print(f"persistent batch: {usage_before}, then {usage_after}")

    assert [result for caller in callers for result in caller.unexpected_results] == []
    assert kill_count > RUN_COUNT // 100
    assert process_tracker.wait_for_exit(timeout_s=10) == []
    # Usage at one instant varies with the state of the batch's two slots and with the workload.
    assert usage_after.fd_count <= usage_before.fd_count + 40
    assert usage_after.resident_pages <= usage_before.resident_pages + 256
    assert slot_count <= 16 * CALLER_COUNT
    # The sandbox init of a killed supervisor is reaped asynchronously by the host's init.
    process_count_file = cgroup_tree.root.pids / "pids.current"
    assert wait_until(lambda: int(process_count_file.read_text()) == 0, 60, interval_s=0.05)
    with start_stockade("clean") as clean:
        assert clean.wait() == 0
    mount_points = (mount.mount_point for mount in read_mounts("self"))
    assert [path for path in mount_points if path.is_relative_to(state_directory)] == []
    assert list(state_directory.iterdir()) == []
    for directory in cgroup_tree.root.directories:
        assert list(directory.rglob("stockade-[0-9]*")) == []
    time.sleep(1)  # the kernel frees cgroups and namespaces asynchronously
    growth_kib = read_unreclaimable_kib() - initial_unreclaimable_kib
    print(f"the host's unreclaimable kernel memory grew by {growth_kib} KiB")
