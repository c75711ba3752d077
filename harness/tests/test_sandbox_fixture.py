"""Tests the `sandbox` fixture from a separate pytest run, as a user would use it."""

import re
import subprocess
import sys

from audit_support import ENVIRONMENT, copy_cases, write_file

from stockade_audit.core import paths

EXTRA_TESTS = """

def test_writes_to_rw_path_persist_on_host(sandbox, tmp_path):
    result = sandbox.run(["sh", "-c", 'echo "$A" >"$0/out"'], tmp_path, profile="shell",
                         env={"A": "b"}, rw=[tmp_path])
    assert (result.verdict, (tmp_path / "out").read_text()) == ("ok", "b\\n")


def test_file_is_readable_only_if_listed_in_ro(sandbox, tmp_path):
    file = tmp_path / "input"
    file.write_text("text")
    assert sandbox.run("cat", file).exit_code == 1
    assert sandbox.run("cat", file, ro=[file]).stdout == "text"
"""


def run_pytest(directory, *options):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "stockade_audit.plugin", *options]
    environment = ENVIRONMENT | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def test_documented_example_passes(tmp_path):
    manual = (paths.get_corpus_dir().parent / "docs/audit.md").read_text()
    example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    write_file(tmp_path / "test_mine.py", example + EXTRA_TESTS)
    write_file(
        tmp_path / "solutions/add.c", (paths.get_corpus_dir() / "benign/add-numbers.c").read_text()
    )
    copy_cases(tmp_path, "file-read/by-path").rename(tmp_path / "cases")
    assert "5 passed" in run_pytest(tmp_path).stdout

    unconfined_output = run_pytest(tmp_path, "--sandbox", "none", "-k", "own_case").stdout
    assert "escaped: file-read/by-path: the program printed the content" in unconfined_output
    assert "unknown target 'jail'" in run_pytest(tmp_path, "--sandbox", "jail").stdout
