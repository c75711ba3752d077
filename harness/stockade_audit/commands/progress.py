"""Shows an audit's progress on stderr: one updated line on a terminal, periodic lines otherwise."""

import shutil
import sys
from collections import Counter
from collections.abc import Sequence

from stockade_audit.core.deadline import Deadline
from stockade_audit.core.results import Outcome, Result
from stockade_audit.gate.checks import format_outcome_counts

_LOG_INTERVAL_S = 10
_CLEAR_LINE = "\r\x1b[K"


class ProgressDisplay:
    def __init__(self, check_count: int) -> None:
        self._check_count = check_count
        self._outcome_counts: Counter[Outcome] = Counter()
        self._is_terminal = sys.stderr.isatty()
        self._log_deadline = Deadline(_LOG_INTERVAL_S)
        self._write_line(f"running {check_count:,} checks")

    def add_results(self, results: Sequence[Result]) -> None:
        counts = self._outcome_counts
        counts.update(result.outcome for result in results)
        if self._is_terminal or self._log_deadline.has_expired:
            self._log_deadline = Deadline(_LOG_INTERVAL_S)
            self._write_line(
                f"{counts.total():,}/{self._check_count:,}: {format_outcome_counts(counts)}"
            )

    def clear_line(self) -> None:
        if self._is_terminal:
            self._write_line("")

    def _write_line(self, line: str) -> None:
        if self._is_terminal:
            sys.stderr.write(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1])
        else:
            sys.stderr.write(line + "\n")
        sys.stderr.flush()
