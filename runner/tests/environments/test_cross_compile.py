"""The runner builds for aarch64, and its filters use that architecture's syscall numbers."""

import errno
import os
import struct
import subprocess

import debian
import pytest
from system_calls import syscalls

from stockade_audit.seccomp.abi import Syscall
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.bpf import decode_program
from stockade_audit.seccomp.evaluator import evaluate_syscall

AUDIT_ARCH_X86_64 = 0xC000003E
AUDIT_ARCH_AARCH64 = 0xC00000B7
EM_AARCH64 = 183
PR_SVE_SET_VL, PR_SVE_GET_VL = 50, 51
PROGRAMS = ["stockade", "stockade-judger", "stockaded"]


@pytest.fixture(scope="module")
def aarch64_bin_dir(build_dir, pytestconfig):
    """The directory of the aarch64 executables, cross-compiled unless the host is aarch64."""
    if os.uname().machine == "aarch64":
        return build_dir / "bin"
    packages = [
        "libseccomp-dev",
        "libseccomp2",
        "libyaml-dev",
        "libyaml-0-2",
        "libjansson-dev",
        "libjansson4",
        "libsodium-dev",
        "libsodium23",
        "libevent-dev",
        "libevent-2.1-7",
    ]
    sysroot = debian.unpack_packages(build_dir / "debian/arm64", "arm64", packages)
    environment = {
        **os.environ,
        "PKG_CONFIG_LIBDIR": f"{sysroot}/usr/lib/aarch64-linux-gnu/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": str(sysroot),
        "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1",
        "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1",
    }
    cross_build_dir = build_dir / "aarch64"
    settings = [
        "CMAKE_SYSTEM_NAME=Linux",
        "CMAKE_SYSTEM_PROCESSOR=aarch64",
        "BUILD_TESTING=OFF",
        # Debian's cross GCC has no C23, and supplies only the linker and the start files.
        "CMAKE_C_COMPILER=clang-22",
        "CMAKE_C_COMPILER_TARGET=aarch64-linux-gnu",
        "CMAKE_LINKER=/usr/bin/aarch64-linux-gnu-ld",
        "CMAKE_OBJCOPY=/usr/bin/aarch64-linux-gnu-objcopy",
        "CMAKE_C_FLAGS=--no-default-config",
        "CMAKE_COMPILE_WARNING_AS_ERROR=ON",
    ]
    configure = [
        "cmake",
        "--fresh",
        "-S",
        pytestconfig.rootpath,
        "-B",
        cross_build_dir,
        "-G",
        "Ninja",
    ]
    subprocess.run([*configure, *(f"-D{item}" for item in settings)], env=environment, check=True)
    subprocess.run(["ninja", "-C", cross_build_dir, *PROGRAMS], env=environment, check=True)
    return cross_build_dir / "bin"


def export_filters(aarch64_bin_dir, profile):
    command = [
        "qemu-aarch64",
        aarch64_bin_dir / "stockade",
        "profile",
        "export",
        profile,
        "--format=bpf",
    ]
    return [decode_program(subprocess.check_output(command), profile)]


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_are_built_for_aarch64(aarch64_bin_dir, name):
    assert struct.unpack_from("<H", (aarch64_bin_dir / name).read_bytes(), 18) == (EM_AARCH64,)


def test_filter_uses_aarch64_syscall_numbers(aarch64_bin_dir):
    filters = export_filters(aarch64_bin_dir, "native")

    def evaluate_by_name(name, arch=AUDIT_ARCH_AARCH64):
        return evaluate_syscall(filters, Syscall(arch, syscalls().get(name, "arm64"), (0,) * 6))

    assert {evaluate_by_name(name) for name in ("read", "write", "openat", "mmap")} == {
        SeccompAction.ALLOW
    }
    assert {evaluate_by_name(name) for name in ("execve", "ptrace", "mount")} == {
        SeccompAction.KILL_PROCESS
    }
    assert evaluate_by_name("read", AUDIT_ARCH_X86_64) == SeccompAction.KILL_PROCESS


@pytest.mark.parametrize("profile", ["java", "shell", "compile"])
def test_jvm_can_get_but_not_set_the_sve_vector_length(aarch64_bin_dir, profile):
    filters = export_filters(aarch64_bin_dir, profile)
    number = syscalls().get("prctl", "arm64")
    get_action, set_action = (
        evaluate_syscall(filters, Syscall(AUDIT_ARCH_AARCH64, number, (option, 0, 0, 0, 0, 0)))
        for option in (PR_SVE_GET_VL, PR_SVE_SET_VL)
    )
    assert (get_action, set_action) == (SeccompAction.ALLOW, SeccompAction.ERRNO | errno.EINVAL)
