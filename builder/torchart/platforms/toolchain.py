"""What this machine has to build for a triple, and to run the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.platforms import system_of
from torchart.platforms.base import Launcher
from torchart.platforms.compiler import Compiler
from torchart.platforms.cxx_runtime import runtime_for


@dataclass(frozen=True)
class Toolchain:
    compiler: Compiler
    launcher: Launcher
    # What a trial has to open first, in place of this machine's own C++ runtime.
    runtime: tuple[Path, ...] = ()

    @classmethod
    def find(cls, triple: Triple, toolchain: str | None, context: Context) -> "Toolchain":
        system = system_of(triple)
        compiler = system.find_compiler(triple, toolchain, context)
        return cls(compiler, system.launcher(compiler, context))

    def able_to_load(
        self, libraries: Sequence[Path], own_runtime: Path | None, context: Context
    ) -> "Toolchain":
        """Return this with a C++ runtime for the libraries, or refuse them if there is none."""
        if self.launcher.obstacle:
            return self
        return replace(self, runtime=runtime_for(libraries, own_runtime, self.compiler, context))
