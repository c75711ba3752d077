"""The build job of each CI template exports every executable that the audit needs."""

from pathlib import Path

import pytest
import yaml

from stockade_audit.core.results import Interface
from stockade_audit.targets.stockade import StockadeTarget

TEMPLATE_DIRECTORY = Path(__file__).parents[1] / "templates"


def get_github_artifacts(workflow):
    return workflow["jobs"]["build"]["steps"][-1]["with"]["path"].split()


def get_gitlab_artifacts(pipeline):
    return pipeline["build"]["artifacts"]["paths"]


@pytest.mark.parametrize(
    ("filename", "get_artifacts"),
    [("github-actions.yml", get_github_artifacts), ("gitlab-ci.yml", get_gitlab_artifacts)],
)
def test_build_artifacts_provide_every_interface(filename, get_artifacts, tmp_path):
    for artifact in get_artifacts(yaml.safe_load((TEMPLATE_DIRECTORY / filename).read_text())):
        (tmp_path / Path(artifact).name).touch()
    target = StockadeTarget(runner=tmp_path / "stockade")
    assert set(target.interfaces) == {Interface.CLI, Interface.BATCH, Interface.LIBRARY}
