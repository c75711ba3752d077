"""Resource limits, sizes and durations, in the syntax of the runner's command line."""

import re
from dataclasses import asdict, dataclass
from fractions import Fraction

MIB = 1 << 20

_QUANTITY = re.compile(r"\s*(\d{1,18}(?:\.\d{1,9})?)\s*([a-z]*)\s*", re.ASCII | re.IGNORECASE)
_MICROSECONDS_PER_UNIT = {"us": 1, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "min": 60 * 10**6}
_BYTES_PER_UNIT = {"": 1, "b": 1} | {
    prefix + suffix: 1024**power
    for power, prefix in enumerate("kmgt", start=1)
    for suffix in ("", "b", "ib")
}


def _parse_quantity(text: str | int, units: dict[str, int], expected: str) -> int:
    """Parse a number with a suffix from `units`. `expected` names the syntax in the ValueError."""
    match = _QUANTITY.fullmatch(str(text))
    if not match or match[2].lower() not in units:
        raise ValueError(f"{text!r} is not {expected}")
    return int(Fraction(match[1]) * units[match[2].lower()])


def parse_size(text: str | int) -> int:
    """Return the size `text`, such as "256M", in bytes."""
    return _parse_quantity(text, _BYTES_PER_UNIT, "a size such as 256M")


def parse_duration(text: str | int) -> int:
    """Return the duration `text`, such as "500ms", in microseconds."""
    return _parse_quantity(text, _MICROSECONDS_PER_UNIT, "a duration such as 500ms")


def parse_count(text: str | int) -> int:
    return _parse_quantity(text, {"": 1}, "a count")


def divide_rounding_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def format_mebibytes(byte_count: int) -> str:
    return f"{byte_count / MIB:.1f} MiB"


LIMIT_PARSERS = {
    "cpu_time": parse_duration,
    "wall_time": parse_duration,
    "memory": parse_size,
    "stack": parse_size,
    "output": parse_size,
    "processes": parse_count,
    "scratch": parse_size,
}


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Times in microseconds and sizes in bytes. None selects the sandbox's default."""

    cpu_time: int | None = None
    wall_time: int | None = None
    memory: int | None = None
    stack: int | None = None
    output: int | None = None
    processes: int | None = None
    scratch: int | None = None

    @classmethod
    def from_strings(cls, texts: dict[str, str | int]) -> Limits:
        """Parse `texts`, which maps limit names to values. Raise ValueError if one is invalid."""
        values: dict[str, int] = {}
        for name, text in texts.items():
            if name not in LIMIT_PARSERS:
                raise ValueError(f"unknown limit {name!r}; use one of {', '.join(LIMIT_PARSERS)}")
            if text != "default":
                values[name] = LIMIT_PARSERS[name](text)
                if not values[name]:
                    raise ValueError(f"the limit {name} is zero ({text!r}); it must be positive")
        return cls(**values)

    def to_dict(self) -> dict[str, int]:
        """Return the limits that are set, by name."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def to_strings(self) -> dict[str, str]:
        """Return the limits that are set in the runner's syntax. Times are rounded up to ms."""
        return {
            name: f"{divide_rounding_up(value, 1000)}ms"
            if LIMIT_PARSERS[name] is parse_duration
            else str(value)
            for name, value in self.to_dict().items()
        }
