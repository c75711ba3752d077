"""Process settings that the program must not inherit. The QEMU guest tests core_pattern."""

import json
import subprocess
from pathlib import Path

import pytest

SHELL_OPTIONS = ["--profile", "shell"]
OOM_SCORE_ADJ = Path("/proc/self/oom_score_adj")


@pytest.mark.parametrize("without", [[], ["--without", "pid"], ["--without", "seccomp,user"]])
def test_program_does_not_inherit_oom_score_adj(stockade, without):
    run = stockade.run_program(
        "cat",
        OOM_SCORE_ADJ,
        options=[*SHELL_OPTIONS, *without],
        preexec_fn=lambda: OOM_SCORE_ADJ.write_text("777"),
    )
    assert (run.verdict, run.stdout) == ("ok", b"0\n"), run


def test_caller_can_change_oom_score_adj_between_runs(stockade, tmp_path):
    output = tmp_path / "output"
    request = json.dumps({"argv": ["cat", str(OOM_SCORE_ADJ)], "stdout": str(output)})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(stockade.build_command("batch", *SHELL_OPTIONS), **pipes) as batch:
        batch_score_file = Path(f"/proc/{batch.pid}/oom_score_adj")
        for score in ("0\n", "500\n", "600\n", "0\n"):
            batch_score_file.write_text(score)
            print(request, file=batch.stdin, flush=True)
            assert json.loads(batch.stdout.readline())["verdict"] == "ok"
            assert (output.read_text(), batch_score_file.read_text()) == ("0\n", score)


def test_program_can_disable_core_dumps(stockade):
    code = "from resource import *; setrlimit(RLIMIT_CORE, (0, 0)); print(*getrlimit(RLIMIT_CORE))"
    run = stockade.run_program("python3", "-c", code, options=["--profile", "python"])
    can_raise_limit = subprocess.run(["prlimit", "--core=1", "true"]).returncode == 0
    assert (run.verdict, run.stdout) == ("ok", b"1 1\n" if can_raise_limit else b"0 0\n"), run
