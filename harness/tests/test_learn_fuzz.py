"""Fuzzes the strace parser with realistic lines that are truncated, interleaved and corrupted."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from stockade_audit.commands.learn import trace
from stockade_audit.seccomp.abi import ARGUMENT_COUNT, get_native_abi

SYSCALL_NUMBERS = get_native_abi().syscall_numbers
RECORDED_ARGUMENTS = {"socket": (0, 1, 5), "openat": (2, 3)}
EXECVE_LINE = f'1 [{SYSCALL_NUMBERS["execve"]}] execve("\\x2f\\x61", 0x1, 0x2) = 0\n'
FIELDS = st.one_of(
    st.sampled_from(
        [r"-100<\x2f\x64>", r'"\x66"', r'"\x2f\x00"', r'"\xff\x2f\x2e\x2e"', '""', "NULL", "-1"]
    ),
    st.from_regex(r"-?(0x[0-9a-f]{1,20}|[0-9]{1,22})", fullmatch=True),
    st.text(max_size=6),
)
LINE_ENDINGS = [
    ") = 0",
    ") = -1 ENOENT (No such file)",
    ") = ?",
    " <unfinished ...>",
    " <pid changed to 1 ...>",
    "",
]


@st.composite
def generate_line(draw):
    name = draw(st.sampled_from(["openat", "execve", "statx", "socket", "read"]))
    prefix = draw(st.sampled_from([f"{name}(", f"<... {name} resumed>"]))
    number = draw(st.sampled_from([SYSCALL_NUMBERS[name], SYSCALL_NUMBERS[name], -1]))
    fields = ", ".join(draw(st.lists(FIELDS, max_size=7)))
    thread_id, line_ending = draw(st.integers(1, 3)), draw(st.sampled_from(LINE_ENDINGS))
    line = f"{thread_id} [{number:4}] {prefix}{fields}{line_ending}"
    return line[: draw(st.sampled_from([None, None, 12, 30]))] + "\n"


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@example([f"1 [{SYSCALL_NUMBERS['socket']}] socket(08) = 0\n"])
@given(st.lists(generate_line(), max_size=6))
def test_any_trace_yields_valid_calls_and_absolute_paths(mutated_lines):
    valid_line = f"9 [{SYSCALL_NUMBERS['socket']}] socket(0x2, 0x1, 0) = 3\n"
    parsed = trace.parse_trace([EXECVE_LINE, *mutated_lines, valid_line], RECORDED_ARGUMENTS)
    for call in parsed.calls:
        assert len(call.args) == ARGUMENT_COUNT and all(0 <= value < 2**64 for value in call.args)
    assert all(
        path.is_absolute()
        for path in parsed.read_paths | parsed.written_paths | parsed.listed_directories
    )
    assert any(call.args[:2] == (2, 1) and succeeded for call, succeeded in parsed.calls.items())
