"""Proves that each built-in filter is equivalent to libseccomp's filter for the same rules.

The reference filter is compiled from the OCI export, whose rules are unordered as libseccomp
requires, and which shares no code with the optimising compiler.
"""

from pathlib import Path

import pytest

from stockade_audit.commands.review.inputs import ProfileReader
from stockade_audit.seccomp.abi import get_native_abi
from stockade_audit.seccomp.actions import SeccompAction
from stockade_audit.seccomp.bpf import JGE, RET_K, decode_program
from stockade_audit.seccomp.difference import find_differences
from stockade_audit.seccomp.terms import Solver

PROFILES = sorted(path.stem for path in (Path(__file__).parents[2] / "profiles").glob("*.yaml"))


@pytest.fixture
def filter_loader(stockade, tmp_path):
    """A function that returns the optimised filter and the reference filter of a profile."""

    def load_filters(name):
        oci_path = tmp_path / "profile.json"
        oci_path.write_bytes(stockade("profile", "export", name, "--format", "oci").stdout)
        reader = ProfileReader(get_native_abi(), tmp_path)
        (reference,) = reader.read_profile(str(oci_path)).policy.filters
        # For a foreign ABI libseccomp returns KILL_THREAD, and the OCI format cannot override that.
        reference = tuple(
            instruction._replace(k=int(SeccompAction.KILL_PROCESS))
            if (instruction.code, instruction.k) == (RET_K, SeccompAction.KILL_THREAD)
            else instruction
            for instruction in reference
        )
        bytecode = stockade("profile", "export", name, "--format", "bpf").stdout
        return decode_program(bytecode, name), reference

    return load_filters


@pytest.mark.parametrize("name", PROFILES)
def test_optimised_filter_is_equivalent_to_libseccomp_filter(filter_loader, name):
    optimised, reference = filter_loader(name)
    assert list(find_differences((reference,), (optimised,), Solver(120))) == []
    assert len(optimised) < len(reference) / 2


def test_detects_off_by_one_range_boundary(filter_loader):
    optimised, reference = filter_loader("native")
    jump_index = next(
        index for index, instruction in enumerate(optimised) if instruction.code == JGE
    )
    mutated = (
        *optimised[:jump_index],
        optimised[jump_index]._replace(k=optimised[jump_index].k + 1),
        *optimised[jump_index + 1 :],
    )
    differences = find_differences((reference,), (mutated,), Solver(120))
    assert [difference.witness.number for difference in differences] == [optimised[jump_index].k]
