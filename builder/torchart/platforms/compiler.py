"""What a C++ compiler is, and whether it can build for a libtorch."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from torchart.core.errors import ToolchainError
from torchart.core.resources import RUNTIME
from torchart.core.shell import command_line
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.host.process import run
from torchart.platforms.getting_a_compiler import install_command

INSTALL_ONE = f"Install one with `{install_command()}`, or name one in CXX."

# The first release of each compiler that libtorch's headers accept for a C++ standard.
_OLDEST = {
    "GCC": {11: "5", 14: "5", 17: "9", 20: "11"},
    "Clang": {11: "4", 14: "4", 17: "9", 20: "11"},
    "MSVC": {11: "19.10", 14: "19.10", 17: "19.20", 20: "19.30"},
}


@dataclass(frozen=True)
class Compiler:
    """A C++ compiler, and the platform that it builds for.

    `toolchain_file` is the CMake file that chose it, if one did.
    """

    command: tuple[str, ...]
    family: str
    version: Version
    target: Triple
    has_msvc_abi: bool = False
    toolchain_file: Path | None = None
    link_flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.family} {self.version}"

    @property
    def is_zig(self) -> bool:
        return Path(self.command[0]).stem == "zig" or "ziglang" in self.command

    @property
    def is_cross(self) -> bool:
        return not self.target.matches(Triple.host())

    def require_target(self, triple: Triple) -> None:
        if not self.target.matches(triple):
            raise ToolchainError(
                f"The compiler {command_line(self.command)} builds for {self.target}, "
                f"not for {triple}.",
                f"Name one for {triple.arch} {triple.os} with --toolchain, or leave CXX unset.",
            )

    def has_standard(self, standard: int) -> bool:
        return self.version >= Version(self._oldest_with(standard))

    @property
    def has_every_standard(self) -> bool:
        return self.has_standard(max(_OLDEST[self.family]))

    def require_standard(self, standard: int, needed_by: str) -> None:
        if not self.has_standard(standard):
            raise ToolchainError(
                f"{needed_by} needs C++{standard}, so {self.family} {self._oldest_with(standard)} "
                f"or later, but {command_line(self.command)} is {self}.",
                "Install a newer compiler and name it in CXX, or choose an older --torch-version."
                + " --toolchain pinned fetches one."
                * (not self.is_cross and not self.has_msvc_abi),
            )

    def locate(self, kind: str, name: str, context: Context) -> Path | None:
        """Return where its own `file` or `prog` of this name is."""
        if self.has_msvc_abi or self.is_zig:
            return None
        outcome = run([*self.command, f"-print-{kind}-name={name}"], context, quiet=True)
        path = Path(outcome.tail(1))
        return path.resolve() if path.is_absolute() and path.is_file() else None

    def header_folders(self, context: Context) -> list[Path]:
        """Return where it looks for headers, including folders that do not exist."""
        if self.has_msvc_abi:
            return [*map(Path, filter(None, os.environ.get("INCLUDE", "").split(";")))]
        flags = shlex.split(os.environ.get("CXXFLAGS", ""))
        command = [*self.command, *flags, "-E", "-v", "-xc++", os.devnull]
        said = run(command, context, os.environ | {"LC_ALL": "C"}, quiet=True).output
        listed = said.partition("search starts here:")[2].partition("End of search list")[0]
        folders = re.findall(r"(?m)^ (\S.*)", listed) + re.findall(
            r'nonexistent directory "(.*)"', said
        )
        return [Path(os.path.normpath(folder)) for folder in folders]

    def _oldest_with(self, standard: int) -> str:
        known = _OLDEST[self.family]
        return known.get(standard, known[max(known)])


def source_words(command: tuple[str, ...], source: Path) -> list[str | Path]:
    """clang-cl would take /Users/a.cpp for its option /U."""
    return ["--", source] if Path(command[0]).name.startswith("clang-cl") else [source]


def identify(command: tuple[str, ...], context: Context) -> Compiler:
    outcome = run(
        [*command, "-E", *source_words(command, RUNTIME / "tools/identify.cpp")],
        context,
        quiet=True,
    )
    said = re.findall(r'(?m)^torchart_(\w+) "(\w+)"(.*)', outcome.output)
    facts = {key: value for key, value, _ in said}
    if outcome.status != 0 or "family" not in facts:
        raise ToolchainError(
            f"{command_line(command)} does not work as a C++ compiler.\n{outcome.tail(3)}".strip(),
            INSTALL_ONE,
        )
    numbers = said[0][2].split()
    if facts["family"] == "MSVC":
        numbers = [numbers[0][:2], numbers[0][2:]]
    target = Triple.from_tags({tag: facts.get(tag, "unknown") for tag in ("arch", "os")})
    return Compiler(command, facts["family"], Version(".".join(numbers)), target, "abi" in facts)
