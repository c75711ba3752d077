"""The time for a submission with 100 test cases, and the cost of one case."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from stockade_audit.commands.bench import stats
from stockade_audit.commands.bench.bounds import evaluate_target
from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import BenchmarkTable, ScenarioSection
from stockade_audit.commands.bench.subjects.base import BenchmarkSubject, SubjectReport, Worker
from stockade_audit.commands.bench.tables import (
    add_table_with_samples,
    format_estimate,
    format_median,
)
from stockade_audit.commands.bench.timer import DriverConfig, TimerRecord
from stockade_audit.core.results import TargetInfo
from stockade_audit.targets.peers.hustoj import ACCEPTED, HustojJudge, HustojTarget

CASE_COUNT = 100
TITLE = f"A submission with {CASE_COUNT} test cases"
ROUND_COUNT = 7
_SUM_SOURCE = """#include <stdio.h>
int main(void) { long a, b; return scanf("%ld %ld", &a, &b) != 2 || printf("%ld\\n", a + b) < 0; }
"""


def is_every_case_accepted(log: bytes, case_count: int) -> bool:
    """Return whether judge_client's `log` shows `case_count` cases and an accepted submission.

    Each child of judge_client flushes a copy of its parent's output buffer, so lines may be
    repeated or split.
    """
    judged_cases = {int(number) for number in re.findall(rb"(\d+)\.in: mem=", log)}
    return judged_cases >= set(range(case_count)) and b"final result:%d\n" % ACCEPTED in log


class HustojSubject(BenchmarkSubject):
    """One call of judge_client, which compiles the a+b program and runs `case_count` cases."""

    def __init__(self, judge: HustojJudge, case_count: int) -> None:
        self.info = TargetInfo(name=f"{HustojTarget.name}, {case_count} cases")
        self._judge = judge
        self._case_count = case_count
        self._expected_output = b""

    @contextmanager
    def prepare_driver(self, workers: Sequence[Worker]) -> Iterator[DriverConfig]:
        (worker,) = workers
        job = worker.job
        self._expected_output = job.expected_output or b""
        test_cases = [(job.input, self._expected_output)] * self._case_count
        solution_id = self._judge.submit_solution(
            _SUM_SOURCE, test_cases, job.cpu_time_ms * 1000, job.memory_bytes
        )
        command = self._judge.build_command(solution_id)
        yield DriverConfig("cli", [[worker.files.input, worker.files.report, *command]])

    def parse_record(self, record: TimerRecord) -> SubjectReport:
        # HUSTOJ compares each output itself, so the verdict covers the output too.
        verdict = "ok" if is_every_case_accepted(record.report, self._case_count) else "rejected"
        return SubjectReport(verdict=verdict, output=self._expected_output)


def _measure_hustoj(
    context: ScenarioContext, section: ScenarioSection, hustoj: HustojTarget
) -> stats.Samples | None:
    """Return the time that CASE_COUNT more cases add to a submission, or None on failure.

    The difference excludes compilation and other fixed costs.
    """
    judge = hustoj.create_judge(context.environment)
    try:
        subjects = [HustojSubject(judge, case_count) for case_count in (1, CASE_COUNT + 1)]
        schedule = RoundSchedule(round_count=ROUND_COUNT)
        latencies = context.measure_latencies(section, subjects, context.sum_job, schedule)
    finally:
        judge.database.stop_server()
    if len(latencies) < len(subjects):
        return None
    one_case, many_cases = (stats.flatten_rounds(latencies[subject.name]) for subject in subjects)
    section.notes.append(
        f"HUSTOJ's result is its time for {CASE_COUNT + 1} cases minus its time for one, which "
        "excludes compilation and fixed costs. It includes HUSTOJ's comparison of each output; "
        "the others include reading each output back."
    )
    return [[many_ms - one_ms] for one_ms, many_ms in zip(one_case, many_cases, strict=True)]


def _format_time_per_case(samples: stats.Samples) -> str:
    return format_estimate(
        stats.estimate_statistic(lambda totals: stats.compute_median(totals) / CASE_COUNT, samples)
    )


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    schedule = RoundSchedule(round_count=ROUND_COUNT, block_size=CASE_COUNT, settle_ms=20)
    results = context.measure_job(section, context.all_subjects, context.sum_job, schedule)
    totals = {
        name: series.map_blocks(lambda block: block.elapsed_ms) for name, series in results.items()
    }
    if context.hustoj and (hustoj_totals := _measure_hustoj(context, section, context.hustoj)):
        totals[HustojTarget.name] = hustoj_totals
    rows = [
        [name, format_median(samples), _format_time_per_case(samples)]
        for name, samples in totals.items()
    ]
    caption = f"{CASE_COUNT} cases of a+b, run sequentially"
    table = BenchmarkTable(caption, ["subject", "total ms", "ms per case"], rows)
    add_table_with_samples(section, table, "ms", totals)
    for name in (context.cli.name, context.batch.name):
        ratio = stats.estimate_named_ratio(totals, name, HustojTarget.name)
        description = f"cost per case / HUSTOJ's, {name}"
        section.targets.append(evaluate_target(description, ratio, bound=1 / 6, goal=1 / 10))
