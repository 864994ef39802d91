"""Saying what an artifact's floors mean for its users."""

from collections.abc import Iterable, Mapping

from packaging.version import Version

_NAMES = {"glibc": "glibc", "glibcxx": "GLIBCXX", "macos": "macOS"}
# The newest GLIBCXX that one can count on in the libstdc++ of each Julia series.
_JULIA_BRINGS = {"1.6": "3.4.28", "1.10": "3.4.30", "1.12": "3.4.33"}


def name_floor(family: str, floor: object) -> str:
    return f"{_NAMES[family]} {floor}"


def highest_floors(each: Iterable[Mapping[str, str | None]]) -> dict[str, str | None]:
    """Return the floors of several artifacts that are loaded together."""
    known = [pair for floors in each for pair in floors.items()]
    return {
        family: max((v for name, v in known if name == family and v), key=Version, default=None)
        for family in _NAMES
    }


def oldest_julia(floors: Mapping[str, str | None]) -> str | None:
    """None if no Julia is known to bring a libstdc++ that is new enough."""
    needed = Version(floors.get("glibcxx") or "0")
    return next((julia for julia, has in _JULIA_BRINGS.items() if needed <= Version(has)), None)


def describe_floors(floors: Mapping[str, str | None]) -> list[str]:
    needs = [name_floor(family, floor) for family, floor in floors.items() if floor]
    if floors.get("glibcxx"):
        julia = oldest_julia(floors)
        needs.append(f"Julia {julia} or later" if julia else "a newer libstdc++ than Julia brings")
    return needs
