"""Programs that use one resource heavily, so that a sandbox's overhead grows with the work."""

from dataclasses import replace

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import BenchmarkTable, Distribution, ScenarioSection
from stockade_audit.commands.bench.subjects.base import BARE_EXEC
from stockade_audit.commands.bench.tables import format_estimate, format_number
from stockade_audit.core.limits import MIB

TITLE = "Heavy programs"
WRITE_COUNT = 200_000
FILE_CAPTION = f"{WRITE_COUNT:,} one-byte writes to a file"
STDOUT_CAPTION = f"{WRITE_COUNT:,} one-byte writes to stdout"


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    file_job = context.create_job("file", WRITE_COUNT, b"%d\n" % WRITE_COUNT)
    workloads = {  # by caption: the job and its round count
        FILE_CAPTION: (replace(file_job, writes_files=True), 21),
        STDOUT_CAPTION: (context.create_job("writes", WRITE_COUNT, b"x" * WRITE_COUNT), 21),
        "touch 128 MiB": (context.create_job("touch", 128, b"%d\n" % (128 * MIB)), 9),
        "print 16 MiB": (context.create_job("flood", 16, b"x" * (16 * MIB)), 9),
    }
    subjects = context.list_subjects_except(context.batch, context.library)
    cells: dict[str, dict[str, str]] = {subject.name: {} for subject in subjects}
    for caption, (job, round_count) in workloads.items():
        schedule = RoundSchedule(round_count=round_count)
        latencies = context.measure_latencies(section, subjects, job, schedule)
        section.distributions.append(Distribution(caption, "ms", latencies))
        for name, samples in latencies.items():
            if name == BARE_EXEC.name:
                median = stats.compute_median(stats.flatten_rounds(samples))
                cells[name][caption] = f"{format_number(median)} ms"
            elif ratio := stats.estimate_named_ratio(latencies, name, BARE_EXEC.name):
                cells[name][caption] = format_estimate(ratio)
        if caption in (FILE_CAPTION, STDOUT_CAPTION):
            ratio = stats.estimate_named_ratio(latencies, context.cli.name, BARE_EXEC.name)
            target = evaluate_target(f"{caption} / bare", ratio, bound=1.10, goal=1.05)
            section.targets.append(target)
    rows = [[name, *(row.get(caption, "") for caption in workloads)] for name, row in cells.items()]
    header = ["subject", *workloads]
    section.tables.append(BenchmarkTable("Time as a multiple of a bare exec's", header, rows))
    section.notes.append(
        "Standard output is written to a file. Stockade gives the program a pipe and relays it, "
        "so that column also measures its cost for pipes."
    )
