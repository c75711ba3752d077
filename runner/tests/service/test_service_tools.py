"""How the service finds the host's tools, and how /ready reports them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from stockade_audit.core import paths
from stockade_audit.targets.service import client

TOOLS = ["bash", "python3", "cc", "gdb"]


def list_older_interpreters():
    """Return the distribution's Python, and each of pyenv's versions 3.8 to 3.14."""
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    interpreters = [
        *versions.glob("3.[89].*/bin/python3"),
        *versions.glob("3.1[0-4].*/bin/python3"),
    ]
    return [Path("/usr/bin/python3"), *sorted(interpreters)]


def get_readiness(service):
    response = service.send_without_secret("GET", "/ready")
    failed = [check["name"] for check in response.json()["checks"] if not check["ok"]]
    unavailable = {
        entry["tool"]: entry["reason"] for entry in response.json().get("unavailable", [])
    }
    return response.status_code, failed, unavailable


def test_uses_virtual_environment_first_in_path(start_service, tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/python*/site-packages")) / "installed.py").write_text("answer = 42")
    service = start_service(PATH=f"{venv}/bin:/usr/bin")
    assert (
        service.execute_code(service.acquire_lease(), "import installed; installed.answer")["value"]
        == 42
    )
    assert (
        service.run_command("python3 -c 'import sys; print(sys.prefix)'")["stdout"] == f"{venv}\n"
    )


@pytest.mark.parametrize("command", ["go version", "rustc --version", "python3 --version"])
def test_exec_runs_tool_from_service_path(start_service, command):
    result = start_service(PATH=os.environ["PATH"]).run_command(command)
    expected = subprocess.check_output(command.split(), cwd="/", text=True)
    assert (result["exitCode"], result["stdout"]) == (0, expected), result


def test_request_path_variable_exposes_no_host_directory(service, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    result = service.run_command(
        ["ls", f"{tmp_path}/bin"], env={"PATH": f"{tmp_path}/bin:/usr/bin"}
    )
    assert (result["exitCode"], result["stdout"]) == (2, "")


def test_host_configuration_extends_search_path(start_service, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/answer").write_text("#!/bin/sh\necho 42\n")
    (tmp_path / "bin/answer").chmod(0o755)
    (tmp_path / "config").write_text(f"version: 1\nsearch_path: [{tmp_path}/bin]\n")
    assert (
        start_service(STOCKADE_CONFIG=tmp_path / "config").run_command("answer")["stdout"] == "42\n"
    )


@pytest.mark.parametrize("tool", TOOLS)
def test_ready_fails_for_tool_that_cannot_run(start_service, tmp_path, tool):
    (tmp_path / "bin").mkdir()
    broken_tool = tmp_path / "bin" / tool
    broken_tool.write_text("#!/bin/sh\nexit 1\n")
    broken_tool.chmod(0o755)
    service = start_service(PATH=f"{broken_tool.parent}:/usr/bin")
    assert get_readiness(service) == (503, [f"tool-{tool}"], {tool: "cannot-run"})
    assert f"{tool} cannot run in a sandbox" in service.read_log()
    broken_tool.unlink()
    assert get_readiness(service) == (200, [], {})


def test_ready_lists_missing_tool_without_failing(start_service, tmp_path):
    (tmp_path / "empty").mkdir()
    expected = dict.fromkeys(TOOLS, "not-installed")
    assert get_readiness(start_service(PATH=tmp_path / "empty")) == (200, [], expected)


@pytest.mark.parametrize("python", list_older_interpreters(), ids=lambda path: path.parts[-3])
def test_driver_and_corpus_support_older_python(start_service, python):
    service = start_service(PATH=f"{python.parent}:/usr/bin")
    lease = service.acquire_lease()
    version = subprocess.check_output([python, "-c", "import sys; print(sys.version)"], text=True)
    code = "import sys\ndef get_version(): return sys.version\nget_version()"
    assert service.execute_code(lease, code)["value"] == version.strip()
    assert "ZeroDivisionError" in service.execute_code(lease, "1 / 0")["error"]["message"]
    assert (
        service.post_kernel("snapshot", lease=lease).json()["functions"][0]["key"] == "get_version"
    )

    client_code = f"{Path(client.__file__).read_text()}\nClient(1, 'a', 'b').grant_header('tenant')"
    assert service.execute_code(lease, client_code)["ok"]
    for case in paths.get_corpus_dir().rglob("*.py"):
        assert service.execute_code(lease, f"_ = compile({case.read_text()!r}, 'case', 'exec')")[
            "ok"
        ], case
