"""The subset of classic BPF that seccomp accepts: opcodes, encoding and validation."""

import struct
from collections.abc import Iterable
from typing import Literal, NamedTuple

from stockade_audit.core.errors import UsageError

MAX_INSTRUCTIONS = 4096
INSTRUCTION_BYTES = 8
MEMORY_WORDS = 16

# The layout of struct seccomp_data.
NUMBER_OFFSET = 0
ARCH_OFFSET = 4
INSTRUCTION_POINTER_OFFSET = 8
ARGUMENTS_OFFSET = 16
DATA_BYTES = 64

LD_ABS, LD_IMM, LD_MEM, LD_LEN = 0x20, 0x00, 0x60, 0x80
LDX_IMM, LDX_MEM, LDX_LEN = 0x01, 0x61, 0x81
ST, STX, TAX, TXA = 0x02, 0x03, 0x07, 0x87
RET_K, RET_A = 0x06, 0x16
JA, JEQ, JGT, JGE, JSET = 0x05, 0x15, 0x25, 0x35, 0x45
ADD, SUB, MUL, DIV, OR, AND, LSH, RSH, NEG, XOR = (
    0x04, 0x14, 0x24, 0x34, 0x44, 0x54, 0x64, 0x74, 0x84, 0xA4,
)  # fmt: skip
SOURCE_X = 0x08  # flag of a branch or arithmetic opcode: the operand is register X instead of k

BRANCH_OPCODES = frozenset(
    code | source for code in (JEQ, JGT, JGE, JSET) for source in (0, SOURCE_X)
)
ARITHMETIC_OPCODES = frozenset(
    code | source
    for code in (ADD, SUB, MUL, DIV, OR, AND, LSH, RSH, XOR)
    for source in (0, SOURCE_X)
)
_VALID_OPCODES = BRANCH_OPCODES | ARITHMETIC_OPCODES | {
    LD_ABS, LD_IMM, LD_MEM, LD_LEN, LDX_IMM, LDX_MEM, LDX_LEN,
    ST, STX, TAX, TXA, RET_K, RET_A, JA, NEG,
}  # fmt: skip


class Instruction(NamedTuple):
    """struct sock_filter."""

    code: int
    jt: int = 0
    jf: int = 0
    k: int = 0


type BpfProgram = tuple[Instruction, ...]
type FilterStack = tuple[BpfProgram, ...]  # the filters of one process, oldest first


def encode_program(program: Iterable[Instruction]) -> bytes:
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)


def decode_program(
    data: bytes, source_name: str, byte_order: Literal["=", "<", ">"] = "="
) -> BpfProgram:
    """Parse `data` as an array of struct sock_filter.

    Raise a UsageError that names `source_name` if the kernel would reject the program.
    """
    if not data or len(data) % INSTRUCTION_BYTES:
        raise UsageError(
            f"{source_name} is not raw BPF: "
            f"{len(data)} bytes is not a whole number of 8-byte instructions"
        )
    if len(data) > MAX_INSTRUCTIONS * INSTRUCTION_BYTES:
        raise UsageError(
            f"{source_name} has {len(data) // INSTRUCTION_BYTES} instructions; "
            f"the kernel's limit is {MAX_INSTRUCTIONS} instructions"
        )
    rows = struct.iter_unpack(f"{byte_order}HBBI", data)
    program = tuple(Instruction(*fields) for fields in rows)
    # For each instruction, the memory words that are written on every path that reaches it.
    initialized_words = [frozenset[int]()] + [frozenset(range(MEMORY_WORDS))] * len(program)
    for index, instruction in enumerate(program):
        successors = _get_successors(instruction, index)
        overruns = max(successors, default=0) >= len(program)
        if error := _find_instruction_error(instruction, initialized_words[index], overruns):
            raise UsageError(
                f"{source_name} is not a valid seccomp filter: instruction {index} {error}"
            )
        written_words = {instruction.k} if instruction.code in (ST, STX) else set()
        for successor in successors:
            initialized_words[successor] &= initialized_words[index] | written_words
    return program


def _get_successors(instruction: Instruction, index: int) -> tuple[int, ...]:
    if instruction.code in (RET_K, RET_A):
        return ()
    if instruction.code in BRANCH_OPCODES:
        return (index + 1 + instruction.jt, index + 1 + instruction.jf)
    return (index + 1 + (instruction.k if instruction.code == JA else 0),)


def _find_instruction_error(
    instruction: Instruction, initialized_words: frozenset[int], overruns: bool
) -> str | None:
    code, _, _, k = instruction
    if code not in _VALID_OPCODES:
        return f"has the opcode {code:#x}, which seccomp does not accept"
    if overruns:
        return "continues past the end of the program"
    if code == LD_ABS and (k >= DATA_BYTES or k % 4):
        return f"loads offset {k}, which is not an aligned word of struct seccomp_data"
    if code in (LD_MEM, LDX_MEM, ST, STX) and k >= MEMORY_WORDS:
        return f"uses memory word {k}; the last one is {MEMORY_WORDS - 1}"
    if code in (LD_MEM, LDX_MEM) and k not in initialized_words:
        return f"reads memory word {k} before it is written"
    if code == DIV and k == 0:
        return "divides by zero"
    if code in (LSH, RSH) and k >= 32:
        return f"shifts by {k} bits; the limit is 31"
    return None
