"""Finding the C++ compiler, and checking that it can build for a libtorch."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from torchart.context import Context
from torchart.errors import ToolchainError
from torchart.processes import run
from torchart.triples import Triple

_USUAL_NAMES = ("c++", "g++", "clang++")
# The first release of each compiler that libtorch's headers accept for a C++ standard.
_OLDEST = {
    "GCC": {11: 5, 14: 5, 17: 9, 20: 11},
    "Clang": {11: 4, 14: 4, 17: 9, 20: 11},
}
_ARCH_MACROS = {"__x86_64__": "x86_64", "__aarch64__": "aarch64", "__i386__": "i686"}
_OS_MACROS = {"__linux__": "linux", "__APPLE__": "macos", "_WIN32": "windows"}
_INSTALL = "Install GCC or Clang (Debian and Ubuntu: apt install g++), or name one in CXX."


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    family: str
    version: Version
    target: Triple

    def __str__(self) -> str:
        return f"{self.family} {self.version}"

    def require_target(self, triple: Triple) -> None:
        if not self.target.matches(triple):
            raise ToolchainError(
                f"The compiler {shlex.join(self.command)} builds for {self.target}, "
                f"not for {triple}.",
                f"Run torchart on {triple.arch} {triple.os}.",
            )

    def require_standard(self, standard: int, needed_by: str) -> None:
        oldest = _OLDEST[self.family].get(standard, max(_OLDEST[self.family].values()))
        if self.version.major < oldest:
            raise ToolchainError(
                f"{needed_by} needs C++{standard}, so {self.family} {oldest} or later, "
                f"but {shlex.join(self.command)} is {self}.",
                "Install a newer compiler and name it in CXX, or choose an older --torch-version.",
            )


def find_compiler(context: Context) -> Compiler:
    command = _command()
    outcome = run([*command, "-x", "c++", "-E", "-dM", os.devnull], context, quiet=True)
    macros = dict(re.findall(r"(?m)^#define (\w+) (.*)$", outcome.output))
    if outcome.status != 0 or "__GNUC__" not in macros:
        raise ToolchainError(
            f"{shlex.join(command)} does not work as a C++ compiler.\n{outcome.tail(3)}".strip(),
            _INSTALL,
        )
    if "__clang__" in macros:
        family, names = "Clang", ("__clang_major__", "__clang_minor__", "__clang_patchlevel__")
    else:
        family, names = "GCC", ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__")
    target = {
        tag: next((value for macro, value in known.items() if macro in macros), "unknown")
        for tag, known in (("arch", _ARCH_MACROS), ("os", _OS_MACROS))
    }
    version = Version(".".join(macros[name] for name in names))
    return Compiler(command, family, version, Triple.from_tags(target))


def _command() -> tuple[str, ...]:
    chosen = os.environ.get("CXX", "").strip()
    if not chosen:
        if found := next(filter(None, map(shutil.which, _USUAL_NAMES)), None):
            return (found,)
        raise ToolchainError(f"No C++ compiler is on PATH ({', '.join(_USUAL_NAMES)}).", _INSTALL)
    try:
        program, *arguments = [chosen] if shutil.which(chosen) else shlex.split(chosen)
    except ValueError as error:
        raise ToolchainError(f"CXX={chosen} cannot be read: {error}.", _INSTALL) from error
    if found := shutil.which(program):
        return (str(Path(found).absolute()), *arguments)
    raise ToolchainError(f"CXX names {program}, but there is no such program.", _INSTALL)
