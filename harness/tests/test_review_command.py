"""`stockade-audit review` on container profiles and raw BPF."""

import copy
import json
import os
import random
from pathlib import Path

import pytest
from seccomp_samples import (
    ERRNO_EPERM,
    NATIVE_ABI,
    ReviewDriver,
    make_filter,
    make_load,
    make_low_word_branch,
    make_return,
    requires_x86_64,
)

from stockade_audit import cli
from stockade_audit.commands.review import libseccomp
from stockade_audit.commands.review.inputs import ProfileReader
from stockade_audit.seccomp import bpf
from stockade_audit.seccomp.abi import ABIS, Syscall
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.bpf import Instruction
from stockade_audit.seccomp.evaluator import evaluate_syscall

# From the Debian package golang-github-containers-common.
CONTAINERS_PROFILE_PATH = Path("/usr/share/containers/seccomp.json")


@pytest.fixture
def review(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ReviewDriver(tmp_path)


@pytest.fixture
def containers_profile():
    return json.loads(CONTAINERS_PROFILE_PATH.read_text())


def make_rule(names, action="ALLOW", *args, **fields):
    return {"names": names.split(), "action": f"SCMP_ACT_{action}", "args": args, **fields}


def make_argument(index, op, value, value_two=0):
    return {"index": index, "op": f"SCMP_CMP_{op}", "value": value, "valueTwo": value_two}


def make_oci_profile(*rules, default="ERRNO", **fields):
    return {"defaultAction": f"SCMP_ACT_{default}", "syscalls": rules, **fields}


def get_syscalls(changes):
    return {change["syscall"] for change in changes}


def select_findings(result, finding_id):
    return [finding for finding in result["findings"] if finding["id"] == finding_id]


def test_finds_exactly_one_changed_mask_bit_in_containers_profile(review, containers_profile):
    (entry,) = [
        entry
        for entry in containers_profile["syscalls"]
        if entry["args"] and entry["args"][0]["value"] == 0x20008
    ]
    entry["args"] = [make_argument(0, "MASKED_EQ", 0xFFFFFFFF, 0x20008)]
    changed = copy.deepcopy(containers_profile)
    changed["syscalls"][containers_profile["syscalls"].index(entry)]["args"][0]["value"] ^= 0x40000
    status, result = review(changed, containers_profile)
    assert status == 1
    assert {(change["syscall"], change["condition"]) for change in result["widened"]} == {
        ("personality", "(arg0 & 0xfffbffff) == 0x20008 and low32(arg0) != 0x20008")
    }
    assert {tuple(change["witness"]["args"]) for change in result["widened"]} == {
        (0x60008, 0, 0, 0, 0, 0)
    }
    assert result["widened"][0]["witness"]["replay"] == "confirmed"
    assert result["narrowed"] == result["changed"] == result["undecided"] == result["notes"] == []


def test_reordered_and_regrouped_rules_are_no_change(review, containers_profile, capsys):
    entries = [
        {**entry, "names": [name]}
        for entry in containers_profile["syscalls"]
        for name in entry["names"]
    ]
    # In libseccomp, the order of overlapping rules matters. Those for setns and socket overlap.
    entries = [
        entry
        for entry in entries
        if entry["names"] != ["setns"] or entry["action"] == "SCMP_ACT_ALLOW"
    ]
    rng = random.Random(0)
    entries.sort(key=lambda entry: 1 if entry["names"] == ["socket"] else rng.random())
    status, result = review({**containers_profile, "syscalls": entries}, containers_profile)
    assert (status, result["widened"], result["narrowed"], result["changed"]) == (0, [], [], [])
    assert capsys.readouterr().out.splitlines()[-1].startswith("NO CHANGE")


def test_equivalent_conditions_are_no_change(review):
    values = make_oci_profile(
        *(make_rule("dup", "ALLOW", make_argument(0, "EQ", value)) for value in range(4))
    )
    for other in (
        make_argument(0, "LT", 4),
        make_argument(0, "LE", 3),
        make_argument(0, "MASKED_EQ", (1 << 64) - 4, 0),
    ):
        status, result = review(make_oci_profile(make_rule("dup", "ALLOW", other)), values)
        assert (status, result["widened"], result["narrowed"]) == (0, [], [])


@pytest.mark.parametrize(
    ("op", "text"), {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}.items()
)
def test_formats_each_comparison_operator(review, op, text):
    _, result = review(
        make_oci_profile(make_rule("lseek", "ALLOW", make_argument(1, op, 0x5_0000_0007))),
        make_oci_profile(),
    )
    assert [change["condition"] for change in result["widened"]] == [f"arg1 {text} 0x500000007"]


@pytest.mark.parametrize(
    ("old", "new", "expected_section", "status"),
    [
        ("KILL_PROCESS", "ERRNO", "widened", 1),
        ("KILL", "TRAP", "widened", 1),
        ("ERRNO", "LOG", "widened", 1),
        ("ALLOW", "ERRNO", "narrowed", 0),
        ("LOG", "ALLOW", "changed", 0),
        ("KILL_PROCESS", "KILL_THREAD", "changed", 0),
        ("ERRNO", "NOTIFY", "undecided", 3),
        ("TRACE", "ERRNO", "undecided", 3),
    ],
)
def test_action_rank_determines_change_direction(review, old, new, expected_section, status):
    actual_status, result = review(
        make_oci_profile(make_rule("dup", new)), make_oci_profile(make_rule("dup", old))
    )
    sections = ("widened", "narrowed", "changed", "undecided")
    assert (actual_status, [name for name in sections if result[name]]) == (
        status,
        [expected_section],
    )


def test_notify_rule_is_undecided_without_same_listener(review):
    profile = make_oci_profile(make_rule("dup", "NOTIFY"), listenerPath="/run/a")
    assert review(profile)[0] == 3
    assert review(profile, profile)[0] == 0
    assert review({**profile, "listenerPath": "/run/b"}, profile)[0] == 3


def test_errno_values_are_compared(review):
    _, result = review(
        make_oci_profile(make_rule("dup", "ERRNO", errno="EACCES")),
        make_oci_profile(make_rule("dup", "ERRNO", errnoRet=2)),
    )
    assert [(change["old"], change["new"]) for change in result["changed"]] == [
        ("errno ENOENT", "errno EACCES")
    ]


def test_capabilities_default_to_none(review):
    new = make_oci_profile(
        make_rule("chroot", includes={"caps": ["CAP_SYS_CHROOT"]}),
        make_rule("bpf", includes={"caps": ["CAP_SYS_CHROOT", "CAP_BPF"]}),
        make_rule("dup", excludes={"caps": ["CAP_SYS_CHROOT"]}),
    )
    _, result = review(new, make_oci_profile())
    assert get_syscalls(result["widened"]) == {"dup"}
    assert "CAP_BPF, CAP_SYS_CHROOT" in result["notes"][0]
    assert get_syscalls(review(new, make_oci_profile(), "--cap", "sys_chroot")[1]["widened"]) == {
        "chroot"
    }
    assert get_syscalls(review(new, make_oci_profile(), "--cap", "all")[1]["widened"]) == {
        "chroot",
        "bpf",
    }


def test_min_kernel_is_compared_with_running_kernel(review):
    new = make_oci_profile(
        make_rule("dup", includes={"minKernel": "4.8"}),
        make_rule("bpf", includes={"minKernel": "99.0"}),
        make_rule("read", excludes={"minKernel": "4.8"}),
    )
    assert get_syscalls(review(new, make_oci_profile())[1]["widened"]) == {"dup"}


@pytest.mark.parametrize(
    ("engine_name", "arch"), [("ppc64le", "ppc64le"), ("s390x", "s390x"), ("x86", "i386")]
)
def test_compares_rule_for_another_host_architecture(review, containers_profile, engine_name, arch):
    extra_rule = make_rule("io_uring_setup", includes={"arches": [engine_name]})
    status, result = review(
        {**containers_profile, "syscalls": [extra_rule, *containers_profile["syscalls"]]},
        containers_profile,
    )
    assert (status, get_syscalls(result["widened"])) == (1, {"io_uring_setup"})
    assert arch in {change["arch"] for change in result["widened"]}
    assert result["widened"][0]["witness"]["replay"] == "not-replayed" or arch == "i386"
    assert result["changed"] == result["narrowed"] == result["undecided"] == []


def test_both_byte_orders_compile_to_the_same_decisions(tmp_path):
    profile = ProfileReader(NATIVE_ABI, tmp_path).read_profile(str(CONTAINERS_PROFILE_PATH)).oci
    big_endian_abi, little_endian_abi = (
        {abi.name: abi for abi in ABIS}[name] for name in ("mips64", "mipsel64")
    )
    decisions = [
        [
            evaluate_syscall(filters, Syscall(abi.arch, number, (16, 0, 9, 0, 0, 0)))
            for number in abi.syscall_names
        ]
        for abi in (big_endian_abi, little_endian_abi)
        for filters in [profile.compile_policy(abi).filters]
    ]
    assert decisions[0] == decisions[1]


@requires_x86_64
def test_added_sub_architecture_widens(review):
    def make_profile(*sub_architectures):
        family = {"architecture": "SCMP_ARCH_X86_64", "subArchitectures": sub_architectures}
        return make_oci_profile(make_rule("dup"), default="KILL", archMap=[family])

    _, result = review(make_profile("SCMP_ARCH_X86"), make_profile())
    assert [(change["syscall"], change["arch"]) for change in result["widened"]] == [
        ("dup", "i386")
    ]


def test_compares_syscall_newer_than_libseccomp(review):
    _, result = review(
        make_oci_profile(make_rule("listns", "ALLOW", make_argument(1, "EQ", 3))),
        make_oci_profile(),
    )
    (change,) = result["widened"]
    assert (change["syscall"], change["condition"]) == ("listns", "arg1 == 3")
    assert change["witness"]["replay"] == "confirmed"


def test_reports_unknown_syscall_name(review, capsys):
    status, result = review(
        make_oci_profile(make_rule("read ptrase")), make_oci_profile(make_rule("read"))
    )
    assert (status, get_syscalls(result["undecided"])) == (3, {"ptrase"})
    assert "ptrace?" in select_findings(result, "unknown-syscall")[0]["fix"]
    assert "ptrase" in capsys.readouterr().out


def test_compares_raw_bpf_with_oci(review):
    raw_filter = make_filter(
        {"dup": SeccompAction.ALLOW, "read": SeccompAction.ALLOW}, SeccompAction.KILL_PROCESS
    )
    status, result = review(raw_filter, make_oci_profile(make_rule("read"), default="KILL_PROCESS"))
    assert (status, get_syscalls(result["widened"])) == (1, {"dup"})


def test_witness_that_depends_on_instruction_pointer_is_not_confirmed(review):
    address_check = [make_load(bpf.INSTRUCTION_POINTER_OFFSET), Instruction(bpf.JEQ, 0, 1, 0x1001)]
    new = make_filter(
        {"dup": [*address_check, make_return(SeccompAction.ALLOW), make_return(ERRNO_EPERM)]}
    )
    (change,) = review(new, make_filter({"dup": ERRNO_EPERM}))[1]["widened"]
    assert change["witness"]["instruction_pointer"] == 0x1001
    assert change["witness"]["replay"] == "not-replayed"


def test_solver_timeout_is_undecided(review, containers_profile):
    status, result = review(containers_profile, containers_profile, "--timeout", "0.000001")
    assert status == 3
    assert "timed out" in result["undecided"][0]["condition"]


def test_reads_pipe_and_bundle_config(review, tmp_path):
    reader, writer = os.pipe()
    os.write(writer, json.dumps(make_oci_profile(make_rule("read"))).encode())
    os.close(writer)
    bundle = {"ociVersion": "1.0.2", "linux": {"seccomp": make_oci_profile(make_rule("read dup"))}}
    assert get_syscalls(review(bundle, f"/dev/fd/{reader}")[1]["widened"]) == {"dup"}
    os.close(reader)


def test_accepts_bom_crlf_nulls_and_mixed_case_keys(review):
    text = '\ufeff\r\n{"DefaultAction": "SCMP_ACT_ERRNO",\r\n"SYSCALLS": [\r\n{"Name": "dup",'
    text += '"action": "SCMP_ACT_ALLOW", "args": null, "includes": null}]}\r\n\r\n'
    (change,) = review(text.encode(), make_oci_profile())[1]["widened"]
    assert (change["syscall"], change["rule"]["line"]) == ("dup", 4)


ALLOW, KILL = SeccompAction.ALLOW, SeccompAction.KILL_PROCESS
THREAD_CLONE_RULE = make_rule("clone", "ALLOW", make_argument(0, "MASKED_EQ", 0x7E030000, 0x10000))


@pytest.mark.parametrize(
    ("profile", "finding_id", "severity", "text"),
    [
        (make_oci_profile(make_rule("ptrace")), "dangerous-call", "high", "ptrace lets"),
        (
            make_oci_profile(make_rule("ioctl", "ALLOW", make_argument(1, "NE", 0x5401))),
            "dangerous-call",
            "high",
            "terminal",
        ),
        (
            make_oci_profile(make_rule("socket", "ALLOW", make_argument(0, "EQ", 40))),
            "dangerous-call",
            "high",
            "rare",
        ),
        (
            make_filter({"read": ALLOW}, check_arch=False),
            "missing-arch-check",
            "high",
            "architectures",
        ),
        (make_oci_profile(default="ALLOW"), "default-allow", "high", "does not name"),
        (make_oci_profile(default="LOG"), "default-allow", "high", "does not name"),
        pytest.param(
            make_filter({"ptrace": KILL}, ALLOW), "x32", "high", "ptrace", marks=requires_x86_64
        ),
        pytest.param(
            make_oci_profile(make_rule("read"), architectures=["SCMP_ARCH_X32"]),
            "x32",
            "medium",
            "x32",
            marks=requires_x86_64,
        ),
        (
            make_oci_profile(make_rule("openat", "KILL"), make_rule("openat2")),
            "open-sibling",
            "high",
            "openat2 is open",
        ),
        (
            make_oci_profile(THREAD_CLONE_RULE, make_rule("clone3")),
            "open-sibling",
            "high",
            "clone is restricted",
        ),
        (
            make_oci_profile(make_rule("socket", "KILL"), default="ALLOW"),
            "open-sibling",
            "high",
            "io_uring_setup",
        ),
        (
            make_oci_profile(
                make_rule("ioctl", "KILL", make_argument(1, "EQ", 0x5412)), default="ALLOW"
            ),
            "high-bits",
            "high",
            "argument 1 of ioctl",
        ),
        (
            make_filter({"mmap": make_low_word_branch(1, 4096, ALLOW, KILL)}),
            "high-bits",
            "high",
            "arg1 of mmap",
        ),
        (
            make_oci_profile(make_rule("dup", "KILL", make_argument(0, "LT", 0))),
            "dead-rule",
            "high",
            "never match",
        ),
        (
            make_oci_profile(make_rule("dup", "ALLOW", make_argument(0, "MASKED_EQ", 1, 2))),
            "dead-rule",
            "medium",
            "never",
        ),
        (
            make_oci_profile(make_rule("dup"), make_rule("dup", "KILL", make_argument(0, "EQ", 1))),
            "dead-rule",
            "high",
            "never",
        ),
        (
            make_oci_profile(
                make_rule("dup", "ALLOW", make_argument(0, "GT", 1), make_argument(0, "LT", 9))
            ),
            "split-rule",
            "high",
            "any",
        ),
    ],
)
def test_reports_each_finding_id(review, profile, finding_id, severity, text):
    status, result = review(profile)
    (finding, *_) = [
        finding for finding in select_findings(result, finding_id) if text in finding["title"]
    ]
    assert finding["severity"] == severity
    assert finding["why"] and finding["fix"]
    assert status == (1 if severity == "high" else 0)
    assert finding["witness"] is None or finding["witness"]["replay"] == "confirmed"


def test_restrictive_profile_has_no_finding(review):
    ioctl = make_rule("ioctl", "ALLOW", make_argument(1, "EQ", 0x5401))
    for profile in (
        make_oci_profile(make_rule("read write exit_group"), THREAD_CLONE_RULE, ioctl),
        make_filter({"ioctl": make_low_word_branch(1, 0x5401, ALLOW, ERRNO_EPERM)}),
    ):
        status, result = review(profile)
        assert (status, result["findings"]) == (0, [])


def test_locates_overridden_rule_in_containers_profile(review):
    (finding,) = select_findings(review(CONTAINERS_PROFILE_PATH)[1], "dead-rule")
    lines = CONTAINERS_PROFILE_PATH.read_text().splitlines()
    assert lines[finding["rule"]["line"] - 1].strip() == '"setns"'
    assert "SCMP_ACT_ERRNO" in lines[finding["rule"]["line"] + 1]


def encode_oci_profile(*rules, **fields):
    return json.dumps(make_oci_profile(*rules, **fields)).encode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.json", b"", "is empty"),
        ("p.json", b'{"defaultAction": ', "not valid JSON"),
        ("p.json", b"[]", "not an OCI seccomp profile"),
        ("p.json", b"{}", "defaultAction"),
        ("p.json", b"[" * 100_000, "nested too deeply"),
        ("p.json", b" " * (2 << 20), "larger than 1 MiB"),
        ("p.json", "{}".encode("utf-16"), "save it as UTF-8"),
        ("p.json", b'{"syscalls": [], "Syscalls": []}', "appears twice"),
        ("p.json", b'{"ociVersion": "1.0.2"}', "no linux.seccomp"),
        ("p.json", encode_oci_profile(make_rule("dup", "PERMIT")), "syscalls[0].action"),
        ("p.json", encode_oci_profile(make_rule("dup", arg=[])), "unknown field `arg`"),
        ("p.json", encode_oci_profile(make_rule("")), 'no "names"'),
        (
            "p.json",
            encode_oci_profile(make_rule("dup", "ALLOW", make_argument(6, "EQ", 1))),
            "args[0].index",
        ),
        (
            "p.json",
            encode_oci_profile(make_rule("dup", "ALLOW", make_argument(0, "EQ", -1))),
            "args[0].value",
        ),
        (
            "p.json",
            encode_oci_profile(make_rule("dup", "ALLOW", make_argument(0, "EQ", 1 << 64))),
            "64 bits",
        ),
        (
            "p.json",
            encode_oci_profile(make_rule("dup", "ALLOW", make_argument(0, "EQ", 1.5))),
            "got `float`",
        ),
        ("p.json", encode_oci_profile(make_rule("dup", "ERRNO", errnoRet=70000)), "errnoRet"),
        ("p.json", encode_oci_profile(make_rule("dup", "ERRNO", errno="EPREM")), "unknown errno"),
        (
            "p.json",
            encode_oci_profile(make_rule("dup", "ERRNO", errno="EPERM", errnoRet=2)),
            "make them agree",
        ),
        ("p.json", encode_oci_profile(architectures=["SCMP_ARCH_VAX"]), "unknown architecture"),
        (
            "p.json",
            encode_oci_profile(make_rule("a " * 20_001)),
            "20,001 rules and conditions; the limit is 20,000",
        ),
        (
            "p.json",
            encode_oci_profile(
                make_rule("dup", "ALLOW", make_argument(0, "EQ", 1)),
                make_rule("dup", "KILL", make_argument(0, "EQ", 1)),
            ),
            "conflicts with an earlier rule",
        ),
        ("p.bpf", b"\0" * 12, "8-byte instructions"),
        ("p.bpf", bpf.encode_program([make_return(ALLOW)] * 4097), "4096 instructions"),
        ("p", bpf.encode_program([make_load(0)]), "past the end"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_rejects_invalid_profile_and_names_file(tmp_path, capsys, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert cli.main(["review", str(tmp_path / name), "--out", str(tmp_path / "out")]) == 2
    error = capsys.readouterr().err
    assert message in error and name in error and error.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "No such file"),
        (["/dev/zero"], "larger than"),
        (["/"], "Is a directory"),
        (["pid:x"], "process id"),
        ([str(CONTAINERS_PROFILE_PATH), "--cap", "SYS_ADMIM"], "unknown capability"),
        ([str(CONTAINERS_PROFILE_PATH), "--timeout", "0"], "positive"),
    ],
)
def test_rejects_invalid_arguments(tmp_path, capsys, arguments, message):
    assert cli.main(["review", *arguments, "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err


def test_failed_review_removes_stale_reports_but_keeps_inputs(review, tmp_path):
    assert review(make_oci_profile(), make_oci_profile())[0] == 0
    assert review(tmp_path / "out" / "review.json")[0] == 2
    assert (tmp_path / "out" / "review.json").exists()
    assert review(b"{")[0] == 2
    assert not list((tmp_path / "out").iterdir())


def test_libseccomp_compilation_times_out(review, monkeypatch, capsys):
    monkeypatch.setattr(libseccomp, "COMPILE_TIMEOUT_S", 0.1)
    monkeypatch.setattr(libseccomp, "_compile_filter", lambda *_: os.read(os.pipe()[0], 1))
    assert review(make_oci_profile(make_rule("dup")))[0] == 2
    assert "did not compile" in capsys.readouterr().err


INJECTION_PAYLOAD = "</code><script>x</script>|`\x1b[2J[a](b){0}\n# h"


def test_every_format_contains_change_and_escapes_names(review, tmp_path, capsys):
    new = make_oci_profile(make_rule("ptrace"), {**make_rule(""), "names": [INJECTION_PAYLOAD]})
    assert review(new, make_oci_profile())[0] == 1
    markdown, html = (
        (tmp_path / "out" / f"review.{suffix}").read_text() for suffix in ("md", "html")
    )
    for text in (markdown, html, capsys.readouterr().out):
        assert "WIDENED" in text and "ptrace(0, 0, 0, 0, 0, 0)" in text
        assert "\x1b" not in text
    assert "<script>" not in html and "\n# h" not in markdown
    assert "<script>" not in "".join(markdown.split("`")[::2])
    (run,) = json.loads((tmp_path / "out" / "review.sarif").read_text())["runs"]
    assert {result["ruleId"] for result in run["results"]} <= {
        result["id"] for result in run["tool"]["driver"]["rules"]
    }
    first_result = run["results"][0]
    assert (first_result["ruleId"], first_result["level"]) == ("widened", "error")
    assert first_result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "new.json"},
        "region": {"startLine": 6},
    }
    assert all("[a](b)" not in result["message"]["text"] for result in run["results"])
