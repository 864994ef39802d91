"""Putting the libraries of added operators beside libtorch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.binary.elf_edit import look_beside, redirect_needed
from torchart.binary.library import read_linkage
from torchart.core.magic import format_of
from torchart.operators.prebuilt import PrebuiltLibrary
from torchart.operators.sources import library_of
from torchart.pipeline.plan import BuildPlan
from torchart.platforms import system_of


@dataclass(frozen=True)
class PlacedOperators:
    """A library in an artifact's folder, and what the manifest says of where it is from."""

    path: Path
    origin: str


def place_operators(plan: BuildPlan, installed: Path, artifact: Path) -> list[PlacedOperators]:
    """Place those that came compiled, and then those that CMake has installed, in load order."""
    system, placed = system_of(plan.triple), place_prebuilt(plan, artifact)
    for sources in plan.inputs.own_operators.sources:
        name = Path(system.library_folder, library_of(sources) + system.suffix)
        (artifact / name).parent.mkdir(parents=True, exist_ok=True)
        system.place(installed / name, artifact / name, plan.inputs.job.strip)
        placed.append(PlacedOperators(artifact / name, "this build"))
    return placed


def place_prebuilt(plan: BuildPlan, artifact: Path) -> list[PlacedOperators]:
    system, placed = system_of(plan.triple), []
    for library in prebuilt_to_ship(plan):
        target = artifact / system.library_folder / library.name
        target.parent.mkdir(parents=True, exist_ok=True)
        system.place(library.path, target, plan.inputs.job.strip)
        if format_of(target) == "elf":
            look_beside(target)
            redirect_needed(target, library.redirects)
        placed.append(PlacedOperators(target, str(library.origin)))
    return placed


def prebuilt_to_ship(plan: BuildPlan) -> list[PrebuiltLibrary]:
    """Leave out a library that libtorch brings too, as a process can have only one."""
    own = plan.finder.in_archive() if plan.inputs.own_operators.prebuilt else {}
    return [each for each in plan.inputs.own_operators.libraries if each.name not in own]


def needed_by(placed: Sequence[PlacedOperators]) -> Iterator[str]:
    """Yield what the libraries need beyond each other."""
    own = {each.path.name for each in placed}
    for each in placed:
        yield from (name for name in read_linkage(each.path).needed if name not in own)
