"""The seccomp JSON of the OCI runtime specification, with Docker's and Podman's additions."""

import json
from typing import Annotated, Any, Literal

import msgspec

from stockade_audit.core.errors import UsageError

_Unsigned = Annotated[int, msgspec.Meta(ge=0)]
_Errno = Annotated[int, msgspec.Meta(ge=0, lt=4095)]
_ActionName = Literal[
    "SCMP_ACT_KILL",
    "SCMP_ACT_KILL_THREAD",
    "SCMP_ACT_KILL_PROCESS",
    "SCMP_ACT_TRAP",
    "SCMP_ACT_ERRNO",
    "SCMP_ACT_NOTIFY",
    "SCMP_ACT_TRACE",
    "SCMP_ACT_LOG",
    "SCMP_ACT_ALLOW",
]


class _OciStruct(
    msgspec.Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True
):
    """Rejects unknown keys: a misspelt "args" would otherwise remove a rule's conditions."""

    comment: Any = None


class OciArgument(_OciStruct, frozen=True, kw_only=True):
    index: Annotated[int, msgspec.Meta(ge=0, le=5)] = 0
    value: _Unsigned = 0
    value_two: _Unsigned = 0
    op: Literal[
        "SCMP_CMP_NE",
        "SCMP_CMP_LT",
        "SCMP_CMP_LE",
        "SCMP_CMP_EQ",
        "SCMP_CMP_GE",
        "SCMP_CMP_GT",
        "SCMP_CMP_MASKED_EQ",
    ]

    def __post_init__(self) -> None:
        if (largest := max(self.value, self.value_two)) >> 64:
            raise ValueError(f"a value has {largest.bit_length()} bits; the limit is 64 bits")


class OciSelector(_OciStruct, frozen=True, kw_only=True):
    """The value of "includes" or "excludes"."""

    arches: tuple[str, ...] = ()
    caps: tuple[str, ...] = ()
    min_kernel: Annotated[str, msgspec.Meta(pattern=r"^(\d{1,4}\.\d{1,4})?$")] = ""


class OciEntry(_OciStruct, frozen=True, kw_only=True):
    """An element of "syscalls"."""

    action: _ActionName
    names: tuple[str, ...] = ()
    name: str = ""
    args: tuple[OciArgument, ...] = ()
    errno_ret: _Errno | None = None
    errno: str = ""
    includes: OciSelector = OciSelector()
    excludes: OciSelector = OciSelector()

    def __post_init__(self) -> None:
        if self.name and self.names:
            raise ValueError('a rule has both "name" and "names"')
        if not self.name and not self.names:
            raise ValueError('a rule has no "names"')


class OciArchFamily(_OciStruct, frozen=True, kw_only=True):
    """An element of "archMap"."""

    architecture: str
    sub_architectures: tuple[str, ...] = ()


class OciDocument(_OciStruct, frozen=True, kw_only=True):
    default_action: _ActionName
    default_errno_ret: _Errno | None = None
    default_errno: str = ""
    architectures: tuple[str, ...] = ()
    arch_map: tuple[OciArchFamily, ...] = ()
    flags: tuple[str, ...] = ()
    listener_path: str = ""
    listener_metadata: str = ""
    syscalls: tuple[OciEntry, ...] = ()

    def __post_init__(self) -> None:
        if self.architectures and self.arch_map:
            raise ValueError('a profile has either "architectures" or "archMap", not both')


_CANONICAL_KEYS = {
    field.encode_name.casefold(): field.encode_name
    for struct_type in (OciArgument, OciSelector, OciEntry, OciArchFamily, OciDocument)
    for field in msgspec.structs.fields(struct_type)
}


def _normalize_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Match the Go decoder of container engines: ignore the case of keys, and omit nulls."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        key = _CANONICAL_KEYS.get(key.casefold(), key)
        if key in fields:
            raise ValueError(f'the key "{key}" appears twice in one object')
        fields[key] = value
    return {key: value for key, value in fields.items() if value is not None}


def parse_oci_document(text: str, source_name: str) -> OciDocument:
    """Parse `text` as a seccomp profile, or as a bundle's config.json that contains one."""
    try:
        data = json.loads(text, object_pairs_hook=_normalize_object)
    except RecursionError as error:
        raise UsageError(f"{source_name} is nested too deeply") from error
    except ValueError as error:
        raise UsageError(f"{source_name} is not valid JSON: {error}") from error
    if isinstance(data, dict) and "ociVersion" in data:
        linux = data.get("linux")
        if not isinstance(linux, dict) or "seccomp" not in linux:
            raise UsageError(
                f"{source_name} has no linux.seccomp: its container would have no filter"
            )
        data = linux["seccomp"]
    try:
        return msgspec.convert(data, OciDocument)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(f"{source_name} is not an OCI seccomp profile: {error}") from error
