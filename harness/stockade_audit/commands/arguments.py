"""Argument types that several commands share."""

import argparse
import math
import re
from collections.abc import Callable

MAX_JOBS = 256


def make_integer_parser(limit: int) -> Callable[[str], int]:
    """Return an argparse type that accepts the integers from 1 to `limit`."""

    def parse_integer(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text) or not 1 <= int(text) <= limit:
            raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {limit}")
        return int(text)

    return parse_integer


def parse_factor(text: str) -> float:
    """Parse a ratio above 1, such as `1.5` or `2x`."""
    try:
        if 1 < (factor := float(text.lower().removesuffix("x"))) < math.inf:
            return factor
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a factor above 1, such as 1.5")
