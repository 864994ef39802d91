"""The added operators of a recipe: sources in bundled/, and wheels that it fetches."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.core.errors import InputError
from torchart.core.urls import is_remote
from torchart.operators.sources import library_of
from torchart.yggdrasil.targets import PlannedTarget
from torchart.yggdrasil.urls import public_url


@dataclass(frozen=True)
class OperatorWheel:
    """A wheel that is fetched as `file_name`, and the commands that hand its libraries to CMake."""

    url: str
    sha256: str
    file_name: str
    commands: list[str]


def operator_wheels(target: PlannedTarget) -> list[OperatorWheel]:
    plan, wheels = target.plan, list[OperatorWheel]()
    for given in plan.inputs.operators.prebuilt:
        folder_url = target.source_url if (target.source_url or "").endswith("/") else None
        url = given.location if is_remote(given.location) else folder_url
        if not (given.wheel and url):
            raise InputError(
                f"A recipe holds no binaries, and cannot fetch --operators {given.location}.",
                "Give the folder of its C++ sources, or the public URL of its wheel.",
            )
        folder = f"operators-{len(wheels) + 1}"
        commands = [["unzip", "-q", f"{folder}.zip", "-d", folder]]
        for library in given.libraries:
            member = f"{folder}/{library.path.relative_to(given.root).as_posix()}"
            placed = f"wrapper/prebuilt/lib/{library.name}"
            commands += [["install", "-D", member, placed]]
            if plan.triple.os == "linux":
                edits = [["--replace-needed", *each] for each in library.redirects.items()]
                edits += [["--set-rpath", "$ORIGIN"]]
                commands += [["patchelf", *edit, placed] for edit in edits]
        url = public_url(url, given.wheel.path.name)
        lines = [*map(shlex.join, commands)]
        wheels.append(OperatorWheel(url, given.wheel.sha256, f"{folder}.zip", lines))
    return wheels


def operator_products(targets: Sequence[PlannedTarget]) -> list[str]:
    """Return the libraries that the JLL has to open, which every platform has to have."""
    lists = []
    for operators in (target.plan.inputs.operators for target in targets):
        prebuilt = (Path(each.name).stem for each in operators.libraries if each.registers)
        lists.append(sorted((*prebuilt, *map(library_of, operators.sources))))
    sources = [[each.in_project for each in t.plan.inputs.operators.sources] for t in targets]
    if any(each != lists[0] for each in lists) or any(each != sources[0] for each in sources):
        raise InputError(
            "A recipe has the same operators on every platform, but the targets' differ.",
            "Give every target the same sources, and each its own wheel of the same packages.",
        )
    return lists[0]
