"""What this machine has to build for a triple, and to run the result."""

from dataclasses import dataclass

from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.platforms import system_of
from torchart.platforms.base import Launcher
from torchart.platforms.compiler import Compiler


@dataclass(frozen=True)
class Toolchain:
    compiler: Compiler
    launcher: Launcher

    @classmethod
    def find(cls, triple: Triple, toolchain: str | None, context: Context) -> "Toolchain":
        system = system_of(triple)
        compiler = system.find_compiler(triple, toolchain, context)
        return cls(compiler, system.launcher(compiler, context))
