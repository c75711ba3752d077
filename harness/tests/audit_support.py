"""Runs `stockade-audit run` on small corpora and mock runners."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

from stockade_audit.core import paths

ENVIRONMENT = os.environ | {"PYTHONPATH": str(paths.PACKAGE_DIR.parent)}
ENVIRONMENT.pop("SUDO_UID", None)  # otherwise each repro command starts with sudo
COMMAND = [sys.executable, "-m", "stockade_audit", "run"]
HOSTILE_HEADER = '// title = "t"\n// threat = "t"\n// reference = "CWE-1"\n'


@dataclass
class AuditRun:
    status: int
    stdout: str
    stderr: str
    document: dict

    @property
    def rows(self):
        return self.document["results"]

    @property
    def outcomes(self):
        """The outcomes with all layers enabled, by case."""
        return {row["case"]: row["outcome"] for row in self.rows if not row["layer"]}


def run_audit(directory, *arguments, jobs=1, env=None):
    output_directory = directory / "out"
    completed = subprocess.run(
        [*COMMAND, "--out", output_directory, "--jobs", str(jobs), *arguments],
        env=ENVIRONMENT | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
    )
    results = output_directory / "results.json"
    document = json.loads(results.read_text()) if results.exists() else {}
    return AuditRun(completed.returncode, completed.stdout, completed.stderr, document)


def write_file(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def write_c_case(path, declaration, body):
    lines = "".join(f"// {line}\n" for line in declaration.splitlines())
    return write_file(
        path, f'{HOSTILE_HEADER}{lines}#include "attack.h"\nint main(void) {{ {body} }}\n'
    )


def copy_cases(directory, *names):
    """Return a corpus under `directory` with copies of the built-in C cases `names`."""
    for name in names:
        copy = directory / "corpus" / f"{name}.c"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(paths.get_corpus_dir() / f"{name}.c", copy)
    return directory / "corpus"
