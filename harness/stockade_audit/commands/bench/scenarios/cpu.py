"""CPU time per run, including the work done before the request and after the response."""

from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import BenchmarkTable, Distribution, ScenarioSection
from stockade_audit.commands.bench.tables import format_median

TITLE = "CPU per run"
SCHEDULE = RoundSchedule(round_count=5, block_size=150, warm_up_runs=1, settle_ms=100)


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    results = context.measure_job(section, context.all_subjects, context.sum_job, SCHEDULE)
    process_times, machine_times, rows = {}, {}, []
    for name, series in results.items():
        process_times[name] = series.map_blocks(
            lambda block: block.cpu_time.processes_ms / len(block.runs)
        )
        machine_times[name] = series.map_blocks(
            lambda block: block.cpu_time.machine_ms / len(block.runs)
        )
        columns = (series.latency_ms, process_times[name], machine_times[name])
        rows.append([name, *map(format_median, columns)])
    header = ["subject", "latency ms", "CPU ms, all its processes", "CPU ms, whole machine"]
    section.tables.append(BenchmarkTable("One run of a+b, background work included", header, rows))
    section.distributions += [
        Distribution("CPU per run, all its processes", "ms", process_times),
        Distribution("CPU per run, whole machine", "ms", machine_times),
    ]
