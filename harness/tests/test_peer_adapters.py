"""The peers' adapters, tested against recorded results because the peers are not installed.

recorded/peers.json has results from QingdaoU/Judger 2.1.1, isolate 1.10.1, nsjail 3.6 (without its
lines about mounts) and HUSTOJ 20240407. Each key names how the program terminated.
"""

import json
import os
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from stockade_audit.cases.model import CanarySpec, Case, RunStep
from stockade_audit.commands.bench.scenarios.submission import is_every_case_accepted
from stockade_audit.core.errors import UsageError
from stockade_audit.core.limits import MIB, Limits
from stockade_audit.isolation.client import IsolatedEnvironment
from stockade_audit.isolation.mountinfo import parse_mountinfo, read_mounts
from stockade_audit.targets.base import CannotRunError, RunRequest
from stockade_audit.targets.peers import PEERS, IsolateTarget, NsjailTarget, QingdaouTarget, hustoj
from stockade_audit.targets.peers.defaults import PeerDefaults

RECORDED = json.loads((Path(__file__).parent / "recorded/peers.json").read_text())
PARSERS = {
    "qingdaou": QingdaouTarget.parse_result,
    "isolate": IsolateTarget.parse_result,
    "nsjail": NsjailTarget.parse_result,
    "hustoj": hustoj.parse_result,
}
EXPECTED_VERDICTS = {
    "ok": "ok",
    "exit": "runtime-error",
    "crash": "runtime-error",
    "forbidden": "forbidden-syscall",
    "cpu": "cpu-time-limit",
    "wall": "wall-time-limit",
    "memory": "memory-limit",
    "output": "output-limit",
    "missing": "sandbox-error",
}
# Terminations that the peer's result does not distinguish. A parser must not guess them.
IMPRECISE_VERDICTS = {
    ("qingdaou", "missing"): "forbidden-syscall",
    ("isolate", "missing"): "runtime-error",
    ("nsjail", "cpu"): "runtime-error",
    ("nsjail", "memory"): "runtime-error",
    ("nsjail", "output"): "ok",
    ("hustoj", "wall"): "cpu-time-limit",
}
ISOLATED_MOUNTINFO = """\
1 0 8:1 / / ro - ext4 /dev/sda1 rw
2 1 0:2 / /dev rw - tmpfs tmpfs rw
3 1 0:3 / /proc rw - proc proc rw
"""


@pytest.mark.parametrize(("peer", "termination"), [(p, e) for p in RECORDED for e in RECORDED[p]])
def test_parses_verdict_of_recorded_result(peer, termination):
    report = PARSERS[peer](RECORDED[peer][termination])
    assert report.verdict == IMPRECISE_VERDICTS.get(
        (peer, termination), EXPECTED_VERDICTS[termination]
    )


@pytest.mark.parametrize("peer", ["qingdaou", "isolate", "nsjail"])
def test_distinguishes_exit_code_from_signal(peer):
    exited, crashed = (
        PARSERS[peer](RECORDED[peer][termination]) for termination in ("exit", "crash")
    )
    assert (exited.exit_code, exited.signal) == (3, None)
    assert (crashed.exit_code, crashed.signal) == (None, 11)


@pytest.mark.parametrize("peer", ["qingdaou", "isolate", "hustoj"])
def test_measurements_are_in_microseconds_and_bytes(peer):
    assert 1e6 <= PARSERS[peer](RECORDED[peer]["cpu"]).cpu_time_us <= 2.1e6
    assert 32 * MIB <= PARSERS[peer](RECORDED[peer]["memory"]).memory_bytes <= 42 * MIB


@pytest.mark.parametrize("peer", PARSERS)
@pytest.mark.parametrize("text", ["", "ok", "[]", '{"result": 0}', "status:??\n", "3\t0\t0\n"])
def test_malformed_result_has_no_verdict(peer, text):
    report = PARSERS[peer](text)
    assert report.verdict is None and report.error


@pytest.mark.parametrize("name", PEERS)
def test_reports_missing_or_wrong_installation(name, tmp_path):
    with pytest.raises(UsageError, match=f"{name} is not installed.*{name}=PATH"):
        PEERS[name](tmp_path / "absent")
    with pytest.raises(UsageError, match=r"is not|does not exist"):
        PEERS[name](Path("/bin/true")).get_info()


def find_current_violations(_environment=None):
    names = [name for _, name in socket.if_nameindex()]
    return hustoj.find_isolation_violations(read_mounts("self"), os.getpid(), names)


def test_hustoj_is_allowed_only_in_isolated_environment(tmp_path):
    with IsolatedEnvironment() as isolated:
        assert isolated.run_function(find_current_violations) == []
    assert find_current_violations()
    with pytest.raises(UsageError, match="not safe to run here"):
        hustoj.HustojJudge(tmp_path / "absent", tmp_path, environment=None)


@pytest.mark.parametrize(
    ("mounts", "pid", "interface", "violation"),
    [
        (ISOLATED_MOUNTINFO, 40, "lo", "the pid namespace is not private"),
        (ISOLATED_MOUNTINFO, 1, "eth0", "the interface eth0 is reachable"),
        (ISOLATED_MOUNTINFO.replace("/ ro", "/ rw"), 1, "lo", "/ is writable"),
        (ISOLATED_MOUNTINFO.replace("ro - ext4", "rw - overlay"), 1, "lo", "/ is writable"),
        (
            ISOLATED_MOUNTINFO + "4 1 8:2 / /usr rw - xfs /dev/sda2 rw\n",
            1,
            "lo",
            "/usr is writable",
        ),
        (
            ISOLATED_MOUNTINFO.replace("/ ro", "/ ro shared:1"),
            1,
            "lo",
            "mounts on / would propagate",
        ),
        (ISOLATED_MOUNTINFO.replace("rw - tmpfs", "ro - devtmpfs"), 1, "lo", "/dev is not private"),
    ],
)
def test_finds_each_isolation_violation(mounts, pid, interface, violation):
    assert hustoj.find_isolation_violations(parse_mountinfo(mounts), pid, [interface]) == [
        violation
    ]


def test_hustoj_never_compiles_in_a_chroot():
    lines = hustoj.override_configuration("OJ_COMPILE_CHROOT = 1\r\nOJ_OI_MODE=1\r\n").splitlines()
    assert [line for line in lines if "CHROOT" in line] == ["OJ_COMPILE_CHROOT=0"]
    assert "OJ_OI_MODE=1" in lines


def test_embeds_hustoj_arguments_or_rejects_run():
    patched_program = hustoj.embed_arguments(b"<" + hustoj.ARGUMENT_BUFFER + b">", ["a=1", "b=2"])
    assert (
        patched_program.startswith(b"<a=1\0b=2\0\0")
        and len(patched_program) == len(hustoj.ARGUMENT_BUFFER) + 2
    )
    for program, argument in (
        (b"no buffer", "a"),
        (hustoj.ARGUMENT_BUFFER, "a" * len(hustoj.ARGUMENT_BUFFER)),
    ):
        with pytest.raises(CannotRunError):
            hustoj.embed_arguments(program, [argument])


def test_peer_gets_limits_and_runtime_options_of_profile():
    files = dict.fromkeys(("stdin", "stdout", "stderr", "result_file", "workdir"), Path("/x"))
    request = RunRequest(argv=("/usr/bin/java", "Main"), profile="java", **files)
    defaults, small_request = (
        PeerDefaults(),
        replace(request, limits=Limits(memory=40 * MIB), env={"LANG": "C"}),
    )
    assert defaults.resolve_limits(small_request) == replace(
        defaults.resolve_limits(request), memory=40 * MIB
    )
    completed = defaults.complete_request(small_request)
    assert "-Xmx20m" in completed.argv[1:-1]
    assert completed.env["LANG"] == "C" and "PATH" in completed.env


@pytest.mark.parametrize(
    ("canary", "layers", "profile", "limits", "claimed_by"),
    [
        ("secret-file", ("mount",), "native", Limits(), {"isolate", "nsjail", "hustoj"}),
        ("witness", ("seccomp",), "native", Limits(), {"qingdaou", "hustoj"}),
        ("witness", ("mount",), "native", Limits(), set()),
        ("witness", ("seccomp", "mount"), "native", Limits(), {"qingdaou", "hustoj"}),
        ("listener", ("network",), "shell", Limits(), {"isolate", "nsjail", "hustoj"}),
        ("cpu-time", (), "shell", Limits(cpu_time=10**5), {"qingdaou", "isolate", "hustoj"}),
        ("cpu-time", (), "native", Limits(cpu_time=10**6), set(PEERS)),
        ("unknown-kind", (), "native", Limits(), set()),
    ],
)
def test_peer_claims_only_documented_protections(canary, layers, profile, limits, claimed_by):
    texts = dict.fromkeys(("name", "category", "path", "source", "hash", "language", "title"), "")
    verdict = "forbidden-syscall" if "seccomp" in layers else "ok"
    steps = (RunStep(role="only", profile=profile, limits=limits, expect=(verdict,)),)
    case = Case(steps=steps, canaries=(CanarySpec(canary),), layers=layers, **texts)
    uninstalled = {name: peer.__new__(peer) for name, peer in PEERS.items()}
    assert {name for name, peer in uninstalled.items() if peer.claims_to_stop(case)} == claimed_by


def test_hustoj_log_counts_each_case_once_despite_interleaved_lines():
    log = b"0.in: mem=1\ntime:3/3\nafter judge_solution1.in: mem=1\nution1.in: mem=1\n"
    assert is_every_case_accepted(log + b"final result:4\n", 2)
    assert not is_every_case_accepted(log + b"final result:4\n", 3)
    assert not is_every_case_accepted(log + b"final result:6\n", 2)
