"""Latency on an idle machine. Back-to-back runs hide cold caches and waits in the kernel."""

from dataclasses import replace

from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule, SeriesSpec
from stockade_audit.commands.bench.records import ScenarioSection
from stockade_audit.commands.bench.subjects.stockade import CliSubject
from stockade_audit.commands.bench.tables import add_latency_table

TITLE = "Start-up latency after a pause"
SCHEDULE = RoundSchedule(round_count=30, pause_ms=100)


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    build = context.cli.build
    cold_build = replace(build, state_directory=build.state_directory.with_name("cold"))
    cold_subject = CliSubject(cold_build, f"{context.cli.name}, cold slot")
    jobs = [context.sum_job]
    specs = [SeriesSpec(subject, jobs) for subject in context.all_subjects]
    specs.append(SeriesSpec(cold_subject, jobs, before_block=cold_build.remove_idle_slots))
    results = context.measure_series(section, specs, SCHEDULE)
    latencies = {name: series.latency_ms for name, series in results.items()}
    add_latency_table(section, f"One run of a+b, {SCHEDULE.pause_ms} ms after the last", latencies)
