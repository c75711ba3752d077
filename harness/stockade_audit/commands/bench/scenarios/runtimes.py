"""The latency of the a+b program in Python and in Java."""

import subprocess
from dataclasses import replace
from pathlib import Path

from stockade_audit.commands.bench.context import ScenarioContext
from stockade_audit.commands.bench.measurement import RoundSchedule
from stockade_audit.commands.bench.records import ScenarioSection
from stockade_audit.commands.bench.subjects.base import BenchmarkJob
from stockade_audit.commands.bench.tables import add_latency_table

TITLE = "Python and Java start-up"

# The distribution's runtimes, because every subject makes /usr visible.
PYTHON, JAVA, JAVAC = (Path("/usr/bin", name) for name in ("python3", "java", "javac"))
PYTHON_SOURCE = "print(sum(map(int, input().split())))"
JAVA_SOURCE = """
public class Main {
    public static void main(String[] arguments) throws java.io.IOException {
        String[] terms = new String(System.in.readAllBytes()).trim().split(" ");
        System.out.println(Long.parseLong(terms[0]) + Long.parseLong(terms[1]));
    }
}
"""


def _create_python_job(context: ScenarioContext) -> BenchmarkJob:
    argv = (str(PYTHON.resolve()), "-c", PYTHON_SOURCE)
    return replace(context.sum_job, argv=argv, profile="python")


def _create_java_job(context: ScenarioContext) -> BenchmarkJob:
    class_directory = context.scratch_directory / "java"
    class_directory.mkdir(exist_ok=True)
    (class_directory / "Main.java").write_text(JAVA_SOURCE)
    subprocess.run([JAVAC, "Main.java"], cwd=class_directory, check=True)
    # The java profile's options, so that a bare exec starts an identically configured JVM.
    options = ("-XX:ActiveProcessorCount=1", "-XX:-UsePerfData", "-cp", str(class_directory))
    argv = (str(JAVA.resolve()), *options, "Main")
    return replace(context.sum_job, argv=argv, profile="java", read_only_paths=(class_directory,))


def run_scenario(context: ScenarioContext, section: ScenarioSection) -> None:
    subjects = context.list_subjects_except(context.library)
    for language, required_program, create_job, round_count in (
        ("Python", PYTHON, _create_python_job, 25),
        ("Java", JAVAC, _create_java_job, 12),
    ):
        if not required_program.exists():
            section.notes.append(f"{language} is skipped: {required_program} does not exist.")
            continue
        schedule = RoundSchedule(round_count=round_count)
        latencies = context.measure_latencies(section, subjects, create_job(context), schedule)
        add_latency_table(section, f"a+b in {language}", latencies)
