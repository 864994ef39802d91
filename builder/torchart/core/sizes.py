"""Sizes in bytes, as people write and read them."""

import re

from torchart.core.errors import InputError


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


# A GitHub release takes only assets that are smaller.
ASSET_LIMIT = 2 << 30

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]i?|)b?", text.strip().lower())
    size = int(float(match[1]) * _UNITS[match[2]]) if match else 0
    if size <= 0:
        raise InputError(
            f"--max-asset-size {text!r} is not a size.", "Write it like 2GiB or 500MB."
        )
    return size
