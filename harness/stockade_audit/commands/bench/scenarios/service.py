"""The HTTP service: its overhead per run, the gain from a warm interpreter, and its throughput."""

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule, SeriesSpec
from stockade_audit.commands.bench.records import BenchmarkTable, ScenarioSection
from stockade_audit.commands.bench.subjects import go_judge
from stockade_audit.commands.bench.subjects.base import BARE_EXEC, BenchmarkJob, BenchmarkSubject
from stockade_audit.commands.bench.subjects.service import ExecSubject, WarmPythonSubject
from stockade_audit.commands.bench.tables import (
    add_latency_table,
    add_table_with_samples,
    format_median,
)
from stockade_audit.engine import host

TITLE = "The HTTP service"
ROUND_COUNT = 11
PYTHON_JOB = BenchmarkJob(
    argv=("/usr/bin/python3", "-c", "print(20 + 22)"), expected_output=b"42\n", profile="python"
)


def _measure_exec_overhead(
    context: ScenarioContext,
    section: ScenarioSection,
    job: BenchmarkJob,
    servers: list[BenchmarkSubject],
) -> None:
    subjects = [BARE_EXEC, context.batch, *servers]
    schedule = RoundSchedule(round_count=ROUND_COUNT, block_size=100, warm_up_runs=5)
    latencies = context.measure_latencies(section, subjects, job, schedule)
    add_latency_table(section, "A trivial program", latencies)
    service, batch = latencies.get(ExecSubject.info.name), latencies.get(context.batch.name)
    overhead = stats.estimate_overhead(service, batch) if service and batch else None
    section.targets.append(evaluate_target("/exec overhead over batch, ms", overhead, bound=0.3))


def _measure_warm_python(context: ScenarioContext, section: ScenarioSection) -> None:
    build = context.batch.build
    subjects = [BARE_EXEC, ExecSubject(build), WarmPythonSubject(build)]
    schedule = RoundSchedule(round_count=ROUND_COUNT, block_size=10, warm_up_runs=1)
    latencies = context.measure_latencies(section, subjects, PYTHON_JOB, schedule)
    add_latency_table(section, "Python prints a sum", latencies)
    ratio = stats.estimate_named_ratio(latencies, WarmPythonSubject.info.name, BARE_EXEC.name)
    description = "warm Python / a cold start with no sandbox"
    section.targets.append(evaluate_target(description, ratio, bound=0.1))


def _measure_throughput(
    context: ScenarioContext,
    section: ScenarioSection,
    job: BenchmarkJob,
    servers: list[BenchmarkSubject],
) -> None:
    worker_count = 2 * host.count_cores()
    specs = [SeriesSpec(server, [job] * worker_count) for server in servers]
    schedule = RoundSchedule(round_count=ROUND_COUNT, block_size=50 * worker_count, warm_up_runs=2)
    results = context.measure_series(section, specs, schedule)
    rates = {name: series.runs_per_second for name, series in results.items()}
    caption = f"Requests per second on {worker_count} connections"
    rows = [[name, format_median(samples)] for name, samples in rates.items()]
    table = BenchmarkTable(caption, ["subject", "requests/s"], rows)
    add_table_with_samples(section, table, "runs/s", rates)
    ratio = stats.estimate_named_ratio(rates, ExecSubject.info.name, go_judge.NAME)
    description = "/exec throughput / go-judge's"
    section.targets.append(evaluate_target(description, ratio, bound=1, goal=2, at_least=True))


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    job = context.create_job("touch", 0, b"0\n")  # not a+b, because /exec has no standard input
    servers: list[BenchmarkSubject] = [ExecSubject(context.batch.build)]
    if go_judge.NAME in context.peers:
        servers.append(context.peers[go_judge.NAME])
    _measure_exec_overhead(context, section, job, servers)
    _measure_warm_python(context, section)
    _measure_throughput(context, section, job, servers)
