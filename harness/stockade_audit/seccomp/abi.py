"""System call ABIs, and the names and numbers of their system calls."""

import platform
from dataclasses import dataclass
from functools import cache

import system_calls

from stockade_audit.core.errors import UsageError

WORD_MASK = 0xFFFF_FFFF  # classic BPF computes on 32-bit words
X32_BIT = 0x4000_0000
ARGUMENT_COUNT = 6
_AUDIT_ARCH_64BIT = 0x8000_0000
_AUDIT_ARCH_LITTLE_ENDIAN = 0x4000_0000
_SYSCALL_TABLES = system_calls.syscalls()


@dataclass(frozen=True)
class Syscall:
    """The input of a filter: struct seccomp_data."""

    arch: int
    number: int
    args: tuple[int, ...] = (0,) * ARGUMENT_COUNT
    instruction_pointer: int = 0


@dataclass(frozen=True)
class Abi:
    name: str
    arch: int  # the AUDIT_ARCH_* value in seccomp_data.arch
    table_name: str  # in the system-calls package
    oci_name: str  # the suffix of SCMP_ARCH_*
    engine_names: tuple[str, ...] = ()  # in a container profile's "includes" and "excludes"

    @property
    def syscall_numbers(self) -> dict[str, int]:
        return _load_numbers_by_name(self.table_name)

    @property
    def syscall_names(self) -> dict[int, str]:
        return _load_names_by_number(self.table_name)

    @property
    def has_64_bit_arguments(self) -> bool:
        return bool(self.arch & _AUDIT_ARCH_64BIT) and not self.name.endswith("32")


@cache
def _load_numbers_by_name(table_name: str) -> dict[str, int]:
    return dict(_SYSCALL_TABLES.load_arch_table(table_name))


@cache
def _load_names_by_number(table_name: str) -> dict[int, str]:
    return {number: name for name, number in _load_numbers_by_name(table_name).items()}


X86_64 = Abi("x86_64", 0xC000003E, "x86_64", "X86_64", ("amd64",))
X32 = Abi("x32", 0xC000003E, "x32", "X32", ("x32",))
I386 = Abi("i386", 0x40000003, "i386", "X86", ("x86", "386"))
AARCH64 = Abi("aarch64", 0xC00000B7, "arm64", "AARCH64", ("arm64",))
ARM = Abi("arm", 0x40000028, "arm", "ARM", ("arm",))
ABIS = (
    X86_64,
    X32,
    I386,
    AARCH64,
    ARM,
    Abi("riscv64", 0xC00000F3, "riscv64", "RISCV64", ("riscv64",)),
    Abi("loongarch64", 0xC0000102, "loongarch64", "LOONGARCH64", ("loong64",)),
    Abi("ppc64le", 0xC0000015, "powerpc64", "PPC64LE", ("ppc64le",)),
    Abi("ppc64", 0x80000015, "powerpc64", "PPC64", ("ppc64",)),
    Abi("ppc", 0x00000014, "powerpc", "PPC", ("ppc",)),
    Abi("s390x", 0x80000016, "s390x", "S390X", ("s390x",)),
    Abi("s390", 0x00000016, "s390", "S390", ("s390",)),
    Abi("mips", 0x00000008, "mipso32", "MIPS", ("mips",)),
    Abi("mipsel", 0x40000008, "mipso32", "MIPSEL", ("mipsel", "mipsle")),
    Abi("mips64", 0x80000008, "mips64", "MIPS64", ("mips64",)),
    Abi("mipsel64", 0xC0000008, "mips64", "MIPSEL64", ("mipsel64", "mips64le")),
    Abi("mips64n32", 0xA0000008, "mips64n32", "MIPS64N32", ("mips64n32",)),
    Abi("mipsel64n32", 0xE0000008, "mips64n32", "MIPSEL64N32", ("mipsel64n32",)),
    Abi("parisc", 0x0000000F, "parisc", "PARISC"),
    Abi("parisc64", 0x8000000F, "parisc", "PARISC64"),
    Abi("m68k", 0x00000004, "m68k", "M68K"),
    Abi("sh", 0x4000002A, "sh", "SH"),
    Abi("sheb", 0x0000002A, "sh", "SHEB"),
)
_ABIS_BY_MACHINE = {"x86_64": (X86_64, I386, X32), "aarch64": (AARCH64, ARM)}

# On x86-64, the kernel executes these system calls without running any filter.
EXEMPT_FROM_SECCOMP = ("uretprobe", "uprobe")


def get_host_abis() -> tuple[Abi, ...]:
    """Return the ABIs that a kernel for this processor can support, the native one first."""
    if platform.machine() not in _ABIS_BY_MACHINE:
        raise UsageError(f"filters can be analysed on x86_64 and aarch64, not {platform.machine()}")
    return _ABIS_BY_MACHINE[platform.machine()]


def get_native_abi() -> Abi:
    return get_host_abis()[0]


def find_abi(arch: int, number: int) -> Abi | None:
    """Return the ABI of system call `number` on `arch`, or None if `arch` is unknown."""
    if arch == X32.arch and number & X32_BIT:
        return X32
    return next((abi for abi in ABIS if abi.arch == arch), None)


def is_little_endian(arch: int) -> bool:
    return bool(arch & _AUDIT_ARCH_LITTLE_ENDIAN)


@cache
def get_all_syscall_names() -> frozenset[str]:
    """Return the name of every current or removed system call, on any architecture."""
    return frozenset(_SYSCALL_TABLES.names())
