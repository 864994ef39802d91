"""Julia's two ways to write a range of versions: that of Project.toml, and that of a registry."""

import math
import re
from collections.abc import Sequence

from torchart.core.errors import InputError

_NUMBERS = r"v?(\d+(?:\.\d+){0,2})"
_Numbers = tuple[int, ...]


def registry_ranges(specifier: str) -> list[str]:
    """Translate a [compat] entry such as "1.6" or "< 0.0.1, 1" into a registry's ranges."""
    return [_range(part.strip(), specifier) for part in specifier.split(",")]


def covers(registry_range: str, line: str) -> bool:
    """Tell whether a range such as "1.2-3" or "*" holds the version X.Y.Z."""
    lowest, highest = _ends(registry_range)
    version = _numbers(line)
    return lowest <= version[: len(lowest)] and version[: len(highest)] <= highest


def are_same_ranges(first: str | Sequence[str], second: str | Sequence[str]) -> bool:
    """Tell whether two of a registry's bounds hold the same versions, however they are spelled."""
    return _spans(first) == _spans(second)


def _spans(ranges: str | Sequence[str]) -> list[list[tuple[float, ...]]]:
    """Return where each run of versions starts, and the first version after it."""
    spans: list[list[tuple[float, ...]]] = []
    for lowest, highest in sorted(map(_ends, [ranges] if isinstance(ranges, str) else ranges)):
        start = (*lowest, 0, 0, 0)[:3]
        end = (*highest[:-1], highest[-1] + 1, 0, 0)[:3] if highest else (math.inf,)
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    return spans


def _ends(registry_range: str) -> tuple[_Numbers, _Numbers]:
    if not re.fullmatch(rf"\s*(\*|{_NUMBERS})\s*(-\s*(\*|{_NUMBERS})\s*)?", registry_range):
        raise InputError(f"The registry's range {registry_range!r} cannot be read.", "Mend it.")
    low, _, high = (bound.strip().removeprefix("v") for bound in registry_range.partition("-"))
    lowest, highest = (() if bound == "*" else _numbers(bound) for bound in (low, high or low))
    return lowest, highest


def _range(part: str, specifier: str) -> str:
    if span := re.fullmatch(rf"{_NUMBERS}\s+-\s+{_NUMBERS}", part):
        return f"{span[1]}-{span[2]}"
    match = re.fullmatch(rf"(\^|~|=|<|>=|\u2265|)\s*{_NUMBERS}", part)
    if match is None or (match[1] == "<" and not any(_numbers(match[2]))):
        raise InputError(f"The bound {specifier!r} is not one that Pkg reads.", "Mend it.")
    operator, given = match[1], _numbers(match[2])
    lowest = (*given, 0, 0)[:3]
    if operator == "=":
        return _text(lowest)
    if operator in (">=", "\u2265"):
        return f"{_text(lowest)}-*"
    if operator == "<":
        last = max(place for place, number in enumerate(given) if number)
        return f"0.0.0-{_text((*given[:last], given[last] - 1))}"
    # ^ keeps the first number that is not zero, and ~ the first two.
    first = next((place for place, number in enumerate(given) if number), len(given) - 1)
    return f"{_text(lowest)}-{_text(given[: 2 if operator == '~' else first + 1])}"


def _numbers(text: str) -> _Numbers:
    return tuple(map(int, text.split(".")))


def _text(numbers: _Numbers) -> str:
    return ".".join(map(str, numbers))
