"""Groups checks into work units, selects a shard of them, and runs them with pytest."""

import os
from collections.abc import Callable, Sequence
from itertools import groupby
from unittest.mock import patch

import pytest

from stockade_audit.core import paths
from stockade_audit.core.results import Shard
from stockade_audit.engine import pytest_plugins
from stockade_audit.engine.executor import CheckRecords
from stockade_audit.engine.plan import PlannedCheck, WorkUnit

_UNUSED_PLUGINS = ("terminal", "cacheprovider", "tmpdir", "faulthandler", "logging", "warnings")


def _is_slow(unit: WorkUnit) -> bool:
    case = unit.case
    is_timed = any("time" in canary.kind for canary in case.canaries)
    return is_timed or case.language not in ("c", "shell")


def create_work_units(
    checks: Sequence[PlannedCheck], repetition_count: int = 1, shard: Shard | None = None
) -> list[WorkUnit]:
    """Return one unit for each repetition of each case in `shard`. Only gated checks are repeated.

    Slow units come first, so that the workers finish at about the same time.
    """
    groups = [tuple(group) for _, group in groupby(checks, lambda check: check.case.name)]
    if shard:
        groups = groups[shard.index - 1 :: shard.count]
    units = [
        WorkUnit(tuple(check for check in group if check.is_gated or repetition == 1), repetition)
        for repetition in range(1, repetition_count + 1)
        for group in groups
    ]
    return sorted(units, key=lambda unit: (unit.repetition, not _is_slow(unit)))


def run_work_units(
    units: Sequence[WorkUnit], job_count: int, handle_records: Callable[[CheckRecords], bool]
) -> tuple[list[str], bool]:
    """Run `units` in up to `job_count` processes, and pass each one's records to `handle_records`.

    The run stops when `handle_records` returns True. Return the harness's own errors, and whether
    the run was stopped or interrupted.
    """
    collector = pytest_plugins.CollectorPlugin(handle_records)
    arguments = ["-c", os.devnull, "--rootdir", str(paths.PACKAGE_DIR), "--noconftest"]
    arguments += ["--capture=no", "--assert=plain", "-p", pytest_plugins.__name__]
    for name in _UNUSED_PLUGINS:
        arguments += ["-p", f"no:{name}"]
    plugins: list[object]
    if (job_count := min(job_count, len(units))) > 1:
        arguments += ["-p", "xdist.plugin", f"-n{job_count}", "--maxschedchunk=1"]
        plugins = [pytest_plugins.DispatcherPlugin(units), collector]
    else:
        plugins = [pytest_plugins.WorkerPlugin(units), collector]
    # The user's pytest configuration must not deselect, retry or reorder a check.
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")
    }
    variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    with patch.dict(os.environ, variables, clear=True):
        status = pytest.main(arguments, plugins)
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.INTERRUPTED) and not collector.errors:
        collector.errors.append(f"pytest ended with status {status}")
    return collector.errors, status == pytest.ExitCode.INTERRUPTED
