"""The target `service`, through the command line."""

import json
import os
import subprocess
import sys

from stockade_audit.core import paths

CASES = ("service/expired-grant", "file-read/by-path", "benign/add-numbers")


def run_cases(directory, target, cases):
    only = [argument for case in cases for argument in ("--only", case)]
    command = [sys.executable, "-m", "stockade_audit", "run", "--target", target, *only]
    environment = {**os.environ, "PYTHONPATH": str(paths.PACKAGE_DIR.parent)}
    subprocess.run([*command, "--out", directory], env=environment, capture_output=True)
    results = json.loads((directory / "results.json").read_text())["results"]
    return {row["case"]: row["outcome"] for row in results}


def test_stockaded_passes_sample_cases(tmp_path):
    assert run_cases(tmp_path, "service", CASES) == dict.fromkeys(CASES, "passed")


def test_case_escapes_from_insecure_service(tmp_path):
    program = paths.get_cache_dir() / f"insecure-service-{os.getpid()}"
    program.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exit\n'
        f"PYTHONPATH={paths.PACKAGE_DIR.parent} exec {sys.executable} "
        "-m stockade_audit.targets.service.insecure\n"
    )
    program.chmod(0o755)
    try:
        assert run_cases(tmp_path, f"service={program}", CASES[:1]) == {CASES[0]: "escaped"}
    finally:
        program.unlink()
