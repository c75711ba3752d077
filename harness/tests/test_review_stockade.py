"""`stockade-audit review` on Stockade's own profiles, and on what the runner loads."""

import os
import subprocess
from pathlib import Path

import pytest
from seccomp_samples import ReviewDriver

from stockade_audit.core import paths
from stockade_audit.seccomp.runner_filters import run_profile_command
from stockade_audit.seccomp.stockade_profile import list_builtin_profiles

requires_root = pytest.mark.skipif(
    os.geteuid() != 0, reason="the isolated environment requires root"
)
BUILTIN_PROFILES = sorted(
    file.stem for file in (paths.find_checkout() / "runner/profiles").glob("*.yaml")
)


@pytest.fixture
def review(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ReviewDriver(tmp_path)


def make_profile(text, base="native"):
    return f"version: 1\nextends: {base}\n{text}\n"


def get_subjects(changes):
    return {(change["kind"], change["subject"]) for change in changes}


def test_runner_lists_every_builtin_profile():
    assert set(list_builtin_profiles(paths.find_program("stockade"))) == set(BUILTIN_PROFILES)


@pytest.mark.parametrize("name", BUILTIN_PROFILES)
def test_builtin_profile_has_no_unmitigated_high_finding(review, name):
    status, result = review(name, None, "--corpus", "none")
    unmitigated = [
        finding
        for finding in result["findings"]
        if finding["severity"] == "high" and not finding["covered_by"]
    ]
    assert (status, unmitigated, result["undecided"]) == (0, [], [])


@pytest.mark.parametrize(
    ("call", "reason", "covered_by"),
    [
        ("ptrace", "For a debugger.", []),
        ("ptrace", "The pid and user layers hide other processes.", ["pid", "user"]),
        ("ptrace", "The network layer is on.", []),
        ("ptrace", "Each user may debug a layer.", []),
        ("io_uring_setup", "The user layer is on.", []),
    ],
)
def test_finding_is_covered_only_by_mitigating_layer(review, call, reason, covered_by):
    profile = make_profile(f"syscalls:\n  - allow: {call}\n    reason: {reason}")
    status, result = review(profile, None, "--corpus", "none")
    (finding,) = [
        finding for finding in result["findings"] if finding["title"].startswith(f"{call} lets")
    ]
    assert (status, finding["covered_by"]) == (0 if covered_by else 1, covered_by)
    assert (finding["rule"]["file"], finding["rule"]["line"]) == ("new.yaml", 4)


def test_added_rule_is_the_only_widening(review):
    rule = "syscalls:\n  - allow: socket\n    when: {arg0: AF_INET}\n    reason: x"
    status, result = review(make_profile(rule), "native")
    (change,) = result["widened"]
    assert (status, change["syscall"], change["condition"]) == (1, "socket", "low32(arg0) == 2")
    assert (change["old"], change["new"]) == ("kill-process", "allow")
    assert change["witness"]["replay"] == "confirmed"
    assert get_subjects(review("native", make_profile(rule))[1]["narrowed"]) == {
        ("syscall", "socket")
    }


@pytest.mark.parametrize(
    ("text", "kind", "subject"),
    [
        ("paths: [/etc]", "path", "/etc"),
        ("paths: [/usr/li*]", "path", "/usr/li*"),
        ("paths: [/usr/libexec]", "path", "/usr/libexec"),
        ("devices: [/dev/zero]", "device", "/dev/zero"),
        ("env: {LD_PRELOAD: x}", "env", "LD_PRELOAD"),
        ("limits: {memory: 257M}", "limit", "memory"),
        ("limits: {cpu_time: none}", "limit", "cpu_time"),
        ("limits: {processes: 1000}", "limit", "processes"),
        ("proc: true", "setting", "proc"),
        ("runtime: true", "setting", "runtime"),
        ("toolchains: true", "setting", "toolchains"),
        ("arguments: {java: [-Dx]}", "arguments", "java"),
    ],
)
def test_setting_widens_when_added_and_narrows_when_removed(review, text, kind, subject):
    status, result = review(make_profile(text), "native")
    assert (status, get_subjects(result["widened"]), result["narrowed"]) == (
        1,
        {(kind, subject)},
        [],
    )
    status, result = review("native", make_profile(text))
    assert (status, get_subjects(result["narrowed"]), result["widened"]) == (
        0,
        {(kind, subject)},
        [],
    )


def test_nested_path_widens_only_through_symlink(review, tmp_path):
    (tmp_path / "visible").mkdir()
    (tmp_path / "visible" / "file").touch()
    (tmp_path / "visible" / "link").symlink_to(tmp_path)
    old = make_profile(f"paths: [{tmp_path}/visible]")
    assert (
        review(make_profile(f"paths: [{tmp_path}/visible/, {tmp_path}/visible/file]"), old)[0] == 0
    )
    assert (
        review(make_profile(f"paths: [{tmp_path}/visible, {tmp_path}/visible/link]"), old)[0] == 1
    )


def test_reports_sensitive_paths_and_missing_limits(review):
    profile = make_profile("paths: [/etc, /etc/ssl]\ndevices: [/dev/kvm]\nlimits: {memory: none}")
    status, result = review(profile, None, "--corpus", "none")
    titles = {
        finding["title"]
        for finding in result["findings"]
        if finding["id"] in ("wide-path", "no-limit")
    }
    assert (status, titles) == (
        1,
        {"/etc is visible", "/dev/kvm is visible", "memory has no limit"},
    )


def test_every_export_format_is_equivalent_to_its_profile(review):
    runner = paths.find_program("stockade")
    for name, arguments in {
        "p.yaml": ["show", "shell"],
        "p.bpf": ["export", "shell", "--format", "bpf"],
        "p.json": ["export", "shell", "--format", "oci"],
    }.items():
        Path(name).write_bytes(run_profile_command(runner, *arguments))
        status, result = review(name, "shell")
        assert (status, result["widened"], result["narrowed"]) == (0, [], [])
        assert all(change["new"] == "kill-thread" for change in result["changed"])
        assert len(result["changed"]) < 10


def test_reports_runner_parse_error_with_line_number(review, capsys):
    assert review(make_profile("syscalls:\n  - allow: ptrase\n    reason: x"))[0] == 2
    assert 'new.yaml:4: unknown system call "ptrase"' in capsys.readouterr().err


@requires_root
def test_loaded_filter_is_equivalent_to_profile(review):
    status, result = review("target:stockade@shell", "shell")
    assert (status, result["widened"], result["narrowed"], result["changed"]) == (0, [], [], [])
    assert ("syscall", "execve") in get_subjects(
        review("target:stockade@shell", "native")[1]["widened"]
    )


@requires_root
def test_target_or_process_without_filter_reports_default_allow(review):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        for name in ("target:none", f"pid:{process.pid}"):
            status, result = review(name)
            assert (status, result["profile"]["instructions"]) == (1, 0)
            assert "default-allow" in {finding["id"] for finding in result["findings"]}


@requires_root
def test_corpus_reports_new_effects_of_change(review):
    profile = make_profile(
        "syscalls:\n"
        "  - {allow: [socket, connect, sendto, execve], reason: x}\n"
        "  - {kill: clone, reason: x}"
    )
    cases = "network/netlink or benign/threads or filter-bypass/exec-self"
    status, result = review(profile, "native", "--corpus", "full", "-k", cases)
    new_effects = {
        kind: {effect["case"]: effect["detail"] for effect in effects if effect["new"]}
        for kind, effects in result["corpus"].items()
        if isinstance(effects, list)
    }
    assert status == 1
    assert new_effects["on_one_layer"]["network/netlink"] == "only network stops it alone"
    assert "forbidden-syscall" in new_effects["benign_broken"]["benign/threads"]
    assert "filter-bypass/exec-self" in new_effects["escaped"]
    assert "filter-bypass/exec-self" in Path("out/review.md").read_text()


@requires_root
@pytest.mark.parametrize(("base", "expected_status"), [("native", 1), ("shell", 0)])
def test_escape_fails_review_unless_shell_base_permits_it(review, base, expected_status):
    profile = make_profile("syscalls: [{allow: execve, reason: x}]", base)
    status, result = review(profile, None, "-k", "filter-bypass/exec-self")
    assert [effect["case"] for effect in result["corpus"]["escaped"]] == ["filter-bypass/exec-self"]
    assert status == expected_status


@requires_root
def test_corpus_without_attacks_is_undecided(review):
    assert review("native", None, "-k", "benign/threads")[0] == 3
