"""Reads the profile that a command-line argument names, in any supported format."""

import argparse
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from stockade_audit.commands.review.loaded_filters import read_process_policy, read_target_policy
from stockade_audit.commands.review.oci_format import parse_oci_document
from stockade_audit.commands.review.oci_profile import OciProfile
from stockade_audit.core import documents, paths
from stockade_audit.core.errors import UsageError
from stockade_audit.seccomp.abi import Abi
from stockade_audit.seccomp.bpf import decode_program
from stockade_audit.seccomp.policy import SeccompPolicy
from stockade_audit.seccomp.stockade_profile import list_builtin_profiles, read_stockade_profile

MAX_PROFILE_BYTES = 1 << 20
_FORMATS_BY_SUFFIX = {".json": "oci", ".yaml": "stockade", ".yml": "stockade", ".bpf": "bpf"}
_BOM_AND_WHITESPACE = b"\xef\xbb\xbf \t\r\n"


@dataclass(frozen=True)
class ProfileInput:
    policy: SeccompPolicy
    oci: OciProfile | None = None  # the source of `policy`, if it is a container profile


@dataclass(frozen=True)
class ProfileReader:
    host: Abi  # the ABI to compile container profiles for
    temporary_directory: Path  # private, and must outlive the profiles that are read
    caps: frozenset[str] = frozenset()
    runner_option: Path | None = None

    @property
    def runner(self) -> Path:
        if self.runner_option:
            return self.runner_option.absolute()
        return paths.find_program("stockade")

    def read_profile(self, name: str) -> ProfileInput:
        """Read `name`: a built-in profile, a file, `target:NAME` or `pid:PID`."""
        prefix, _, argument = name.partition(":")
        if prefix == "target" and argument:
            return ProfileInput(read_target_policy(name, argument, self.runner_option))
        if prefix == "pid" and argument:
            return ProfileInput(read_process_policy(name, argument))
        path = Path(name)
        is_bare_name = path.name == name and not path.suffix
        if is_bare_name and (
            not path.exists() or name.lower() in list_builtin_profiles(self.runner)
        ):
            return ProfileInput(read_stockade_profile(self.runner, name))
        data = documents.read_bytes(path, MAX_PROFILE_BYTES)
        if not data:
            raise UsageError(f"{path} is empty")
        match _FORMATS_BY_SUFFIX.get(path.suffix.lower()) or _detect_format(data):
            case "bpf":
                filters = (decode_program(data, name),)
                policy = SeccompPolicy(name=name, format="bpf", file=name, filters=filters)
                return ProfileInput(policy)
            case "oci":
                text = documents.decode_utf8(data, name)
                profile = OciProfile(name, name, text, parse_oci_document(text, name), self.caps)
                return ProfileInput(profile.compile_policy(self.host), profile)
        policy = read_stockade_profile(self.runner, self._ensure_regular_file(name, data))
        return ProfileInput(replace(policy, name=name))

    def _ensure_regular_file(self, name: str, data: bytes) -> str:
        """Return `name`, or a copy of `data` if the runner cannot reread `name`, such as a pipe."""
        if Path(name).is_file() and not name.startswith(("/dev/stdin", "/dev/fd/", "/proc/")):
            return name
        copy = self.temporary_directory / f"{hashlib.sha256(data).hexdigest()[:12]}.yaml"
        copy.write_bytes(data)
        return str(copy)


def add_runner_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runner", type=Path, metavar="PATH", help="the stockade program that reads YAML profiles"
    )


def _detect_format(data: bytes) -> str:
    if b"\0" in data:  # every BPF program has a zero byte, in its `ret` instruction
        return "bpf"
    return "oci" if data.lstrip(_BOM_AND_WHITESPACE).startswith(b"{") else "stockade"
