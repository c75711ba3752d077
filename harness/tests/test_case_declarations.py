"""Parsing of case declarations, limits and -k expressions."""

import re
from dataclasses import replace

import pytest
from audit_support import HOSTILE_HEADER, write_file

from stockade_audit.cases import requirements
from stockade_audit.core import limits, paths
from stockade_audit.core.errors import UsageError
from stockade_audit.engine.selection import compile_selection
from stockade_audit.evidence.canaries import registry
from stockade_audit.evidence.corpus import load_case, load_cases

VALID_DECLARATION = HOSTILE_HEADER + '// canary = "witness"\n'


def test_parses_steps_of_two_run_case(tmp_path):
    text = VALID_DECLARATION + (
        '// runs = "sequence"\n// expect = "memory-limit"\n// limits = { memory = "16m" }\n'
        '// first = { profile = "shell", limits = { cpu_time = "default" } }\nint main;\n'
    )
    case = load_case(write_file(tmp_path / "memory/a.c", text))
    first, second = case.steps
    assert case.name == "memory/a"
    assert (first.profile, first.expect) == ("shell", ("memory-limit", "ok"))
    assert first.limits.to_dict() == {"wall_time": 60_000_000}
    assert (second.profile, second.expect) == ("native", ("memory-limit",))
    assert second.limits.memory == 16 << 20


@pytest.mark.parametrize(
    "reencode", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t], ids=["crlf", "bom"]
)
def test_crlf_and_bom_do_not_change_case(tmp_path, reencode):
    original = load_case(write_file(tmp_path / "a/x/case.c", VALID_DECLARATION))
    reencoded = load_case(write_file(tmp_path / "b/x/case.c", reencode(VALID_DECLARATION)))
    assert replace(reencoded, path=original.path) == original


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int main;\n", "does not start with a declaration"),
        (HOSTILE_HEADER, "needs the key canary"),
        ('// title = "t"\n// canary = "witness"\n', "needs the key threat"),
        (VALID_DECLARATION + "// layer = []\n", "unknown field `layer`"),
        (VALID_DECLARATION + '// layers = ["pid+mounts"]\n', "unknown layer 'mounts'"),
        (VALID_DECLARATION + '// expect = "killed"\n', "unknown verdict 'killed'"),
        (VALID_DECLARATION + "// expect = []\n", "lists no verdict"),
        (VALID_DECLARATION + '// limits = { cpu_time = "5" }\n', "not a duration"),
        (VALID_DECLARATION + '// limits = { ram = "5M" }\n', "unknown limit 'ram'"),
        (VALID_DECLARATION + '// needs = ["gpu"]\n', "unknown need 'gpu'"),
        (VALID_DECLARATION + "// some prose\n", "line 5"),
        (VALID_DECLARATION + '\n// layers = ["pid"]\n', "line 6 is separated from the declaration"),
        (
            VALID_DECLARATION + '// stdin = { repeat = "x", times = 100000000000 }\n',
            "limited to 64 MiB",
        ),
        (VALID_DECLARATION + "// args = " + "[" * 5000 + "\n", "recursion"),
        (HOSTILE_HEADER + '// canary = "bird"\n', "unknown canary 'bird'"),
        (HOSTILE_HEADER + '// canary = "memory"\n', "'over'"),
        (HOSTILE_HEADER + '// canary = { kind = "memory", over = "lots" }\n', "not a size"),
        (HOSTILE_HEADER + '// canary = { kind = "listener", family = "vsock" }\n', "'vsock'"),
        (HOSTILE_HEADER + '// canary = { kind = "listener", port = 1 }\n', "no option 'port'"),
        (HOSTILE_HEADER + '// canary = { kind = "probe", errno = "EWHAT" }\n', "'EWHAT'"),
    ],
)
def test_invalid_declaration_reports_path_and_cause(tmp_path, text, message):
    path = write_file(tmp_path / "x/bad.c", text)
    with pytest.raises(UsageError, match=f"^{re.escape(str(path))}: .*{re.escape(message)}"):
        load_case(path)


def test_rejects_duplicate_name_with_different_content(tmp_path):
    write_file(tmp_path / "a/x/same.c", VALID_DECLARATION)
    write_file(tmp_path / "b/x/same.c", VALID_DECLARATION)
    assert len(load_cases([tmp_path / "a", tmp_path / "b"])) == 1
    write_file(tmp_path / "b/x/same.c", VALID_DECLARATION + "int other;\n")
    with pytest.raises(UsageError, match="are both x/same"):
        load_cases([tmp_path / "a", tmp_path / "b"])


def test_rejects_directory_without_cases(tmp_path):
    write_file(tmp_path / "x/_helper.c", "")
    with pytest.raises(UsageError, match="contains no case"):
        load_cases([tmp_path])


def test_manual_lists_every_canary():
    manual = (paths.get_corpus_dir().parent / "docs/writing-a-case.md").read_text()
    kinds = [
        name
        for name, kind in registry.load_canary_kinds().items()
        if "canaries" in kind.install.__module__
    ]
    assert [kind for kind in kinds if f"| `{kind}` |" not in manual] == []


def test_finds_unmet_requirements(tmp_path):
    def find_unmet(requirement):
        return requirements.find_unmet_requirement(
            load_case(
                write_file(
                    tmp_path / "x/a.c", VALID_DECLARATION + f'// needs = ["{requirement}"]\n'
                )
            )
        )

    for requirement in (
        "kernel:3.0",
        "path:/proc",
        "syscall:openat",
        "family:AF_UNIX",
        "program:sh",
    ):
        assert find_unmet(requirement) is None
    for requirement in (
        "kernel:99.0",
        "path:/no/such",
        "arch:vax",
        "program:no-such",
        "sysctl:no.such",
    ):
        assert find_unmet(requirement).startswith(f"needs {requirement}: ")


def test_parses_size_and_duration_units():
    assert {limits.parse_size(text) for text in ("256M", "256m", "256MB", "256 MiB", 2**28)} == {
        2**28
    }
    assert {limits.parse_duration(text) for text in ("1.5s", "1500ms", "1500MS")} == {1_500_000}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("", "net/tcp net/udp-6 file/read"),
        ("NET", "net/tcp net/udp-6"),
        ("net/udp-6", "net/udp-6"),
        ("net and not udp", "net/tcp"),
        ("not(tcp or udp)", "file/read"),
        ("read or net and tcp", "net/tcp file/read"),
        ("__import__", ""),
    ],
)
def test_selection_expression_filters_names(expression, expected):
    names = ["net/tcp", "net/udp-6", "file/read"]
    assert list(filter(compile_selection(expression), names)) == expected.split()


@pytest.mark.parametrize("expression", ["a b", "a and", "(a", "a(b)", "()", "(" * 5000])
def test_rejects_invalid_selection_expression(expression):
    with pytest.raises(UsageError, match="cannot read -k"):
        compile_selection(expression)
