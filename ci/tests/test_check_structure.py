"""Runs ci/check_structure.py on small source trees, each of which breaks one rule."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / "check_structure.py"
VALID_TREE = {
    "common/sys.h": "long sys_call(void);",
    "common/sys.c": "long sys_call(void) { return 0; }",
    "lib/child/setup.h": "long run_steps(void);",
    "lib/child/setup.c": '#include "common/sys.h"\nlong run_steps(void) { return sys_call(); }',
    "lib/pool/slot.h": "int open_slot(void);",
    "lib/pool/slot.c": '#include <stdio.h>\nint open_slot(void) { return puts("slot"); }',
}


def check_tree(directory, files):
    runner_directory = directory / "runner"
    for name, text in files.items():
        (runner_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (runner_directory / name).write_text(text + "\n")
    commands = [
        {"file": str(source), "output": str(source.with_suffix(".o"))}
        for source in sorted(runner_directory.rglob("*.c"))
    ]
    for command in commands:
        compiler = ["cc", "-fno-builtin", "-iquote", runner_directory]
        subprocess.run([*compiler, "-c", command["file"], "-o", command["output"]], check=True)
    (directory / "compile_commands.json").write_text(json.dumps(commands))
    return subprocess.run(
        [sys.executable, SCRIPT, runner_directory, directory], capture_output=True, text=True
    )


def test_accepts_valid_tree(tmp_path):
    result = check_tree(tmp_path, VALID_TREE)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("added_files", "expected_message"),
    [
        (
            {"lib/child/exec.c": "#include <errno.h>\nint get_error(void) { return errno; }"},
            "lib/child/exec.c runs between clone and exec, but refers to __errno_location",
        ),
        (
            {"lib/child/exec.c": "int open_slot(void);\nint start(void) { return open_slot(); }"},
            "but refers to open_slot",
        ),
        (
            {"common/sys.c": "#include <unistd.h>\nlong sys_call(void) { return getpid(); }"},
            "common/sys.c runs between clone and exec, but refers to getpid",
        ),
        ({"lib/layers/user.h": '#include "lib/pool/slot.h"'}, "lib/layers must not depend"),
        ({"cli/main.c": '#include "lib/pool/slot.h"'}, "cli must not depend"),
        ({"tools/main.c": ""}, "tools/main is in no component"),
        (
            {"service/a.h": '#include "service/b.h"', "service/b.h": '#include "service/a.h"'},
            "dependency cycle: service/",
        ),
        (
            {
                "service/a.c": "int call_b(void);\nint call_a(void) { return call_b(); }",
                "service/b.c": "int call_a(void);\nint call_b(void) { return call_a(); }",
            },
            "dependency cycle: service/",
        ),
    ],
)
def test_reports_violation(tmp_path, added_files, expected_message):
    result = check_tree(tmp_path, VALID_TREE | added_files)
    assert result.returncode == 1
    assert expected_message in result.stderr


def test_rejects_build_without_child_code(tmp_path):
    result = check_tree(tmp_path, {"cli/main.c": "int main(void) { return 0; }"})
    assert result.returncode == 1
    assert "no object file from lib/child" in result.stderr
