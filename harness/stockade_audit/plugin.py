"""The pytest plugin that provides the `sandbox` fixture. docs/audit.md describes its use."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from stockade_audit.engine.sandbox import Sandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("stockade", "the sandbox fixture")
    group.addoption(
        "--sandbox",
        default="stockade",
        metavar="NAME|FILE",
        help="the sandbox to test, as for stockade-audit run --target (default: stockade)",
    )
    group.addoption("--sandbox-runner", type=Path, metavar="PATH", help="the stockade program")


@pytest.fixture(scope="session")
def sandbox(pytestconfig: pytest.Config) -> Iterator[Sandbox]:
    """Runs programs in the sandbox under test, inside the audit's isolated environment."""
    # Imported on demand: every pytest run loads this plugin, but few use the fixture.
    from stockade_audit.core.errors import UsageError
    from stockade_audit.engine.sandbox import Sandbox
    from stockade_audit.isolation.client import IsolatedEnvironment
    from stockade_audit.targets.registry import resolve_targets

    with IsolatedEnvironment() as isolated_environment:
        try:
            [target] = resolve_targets(
                [pytestconfig.option.sandbox], runner=pytestconfig.option.sandbox_runner
            )
            target.get_info()  # raises UsageError if the sandbox is not installed
            isolated_environment.check_support()
        except UsageError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield Sandbox(target, isolated_environment)
