"""The pytest plugins that run an audit, with one test item for each work unit.

pytest schedules the items, and xdist distributes them to worker processes. Each worker has its own
isolated environment.
"""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import pytest

from stockade_audit.engine.executor import CheckExecutor, CheckRecords
from stockade_audit.engine.plan import WorkUnit
from stockade_audit.isolation import linux
from stockade_audit.isolation.client import IsolatedEnvironment

_WORKER_INPUT_KEY = "stockade_plan"


class _WorkUnitItem(pytest.Item):
    def __init__(
        self, *, unit: WorkUnit, isolated_environment: IsolatedEnvironment, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self._unit = unit
        self._isolated_environment = isolated_environment

    def runtest(self) -> None:
        executor = CheckExecutor(self._isolated_environment)
        records = executor.run_checks(self._unit.checks, self._unit.repetition)
        self.user_properties.append(("records", pickle.dumps(records)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str:
        return excinfo.exconly()


class WorkerPlugin:
    """Replaces pytest's collection with `units`, in a process that runs them."""

    def __init__(self, units: Sequence[WorkUnit]) -> None:
        self._units = units
        self._isolated_environment = IsolatedEnvironment()

    def pytest_collection(self, session: pytest.Session) -> bool:
        session.items = [
            _WorkUnitItem.from_parent(
                session,
                name=unit.name,
                nodeid=unit.name,
                unit=unit,
                isolated_environment=self._isolated_environment,
            )
            for unit in self._units
        ]
        session.testscollected = len(session.items)
        session.config.hook.pytest_collection_finish(session=session)
        return True

    def pytest_unconfigure(self) -> None:
        self._isolated_environment.stop_server()


class DispatcherPlugin:
    """Sends `units` from the controller process to each xdist worker."""

    def __init__(self, units: Sequence[WorkUnit]) -> None:
        self._pickled_units = pickle.dumps(units)

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_WORKER_INPUT_KEY] = self._pickled_units


class CollectorPlugin:
    """Passes each unit's records to `handle_records`, which returns True to stop the run."""

    def __init__(self, handle_records: Callable[[CheckRecords], bool]) -> None:
        self.errors: list[str] = []  # failures of the harness itself
        self._handle_records = handle_records
        self._session: pytest.Session | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.errors.append(f"the harness failed on {report.nodeid}: {report.longrepr}")
        elif report.when == "call":
            [(_, pickled_records)] = report.user_properties
            assert isinstance(pickled_records, bytes) and self._session
            if self._handle_records(pickle.loads(pickled_records)):
                self._session.shouldstop = "stop requested"
                if xdist_session := self._session.config.pluginmanager.get_plugin("dsession"):
                    xdist_session.shouldstop = self._session.shouldstop

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.errors.append(f"the harness failed: {excinfo.exconly()}")
        return True


def pytest_configure(config: pytest.Config) -> None:
    """In an xdist worker, register a `WorkerPlugin` for the units that the dispatcher sent."""
    if worker_input := getattr(config, "workerinput", None):
        linux.set_parent_death_signal()
        config.pluginmanager.register(WorkerPlugin(pickle.loads(worker_input[_WORKER_INPUT_KEY])))
