"""What this machine has to build for a triple, and to run the result."""

from dataclasses import dataclass

from torchart.context import Context
from torchart.systems import system_of
from torchart.systems.base import Launcher
from torchart.toolchain.compiler import Compiler
from torchart.triples import Triple


@dataclass(frozen=True)
class Tools:
    compiler: Compiler
    launcher: Launcher

    @classmethod
    def find(cls, triple: Triple, toolchain: str | None, context: Context) -> "Tools":
        system = system_of(triple)
        compiler = system.find_compiler(triple, toolchain, context)
        return cls(compiler, system.launcher(compiler, context))
