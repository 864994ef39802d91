"""What the pipeline asks of an operating system."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from torchart.context import Context
from torchart.processes import Command
from torchart.toolchain.choice import chosen_compiler
from torchart.toolchain.cmake import Settings
from torchart.toolchain.compiler import Compiler, identify
from torchart.triples import Triple


@dataclass(frozen=True)
class Launcher:
    """How this machine runs a target's programs. With an `obstacle`, it cannot."""

    emulator: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    obstacle: str | None = None
    # Libraries that are left to the host, but that the emulated one does not have.
    lacks: tuple[str, ...] = ()


class System(ABC):
    cmake_name: ClassVar[str]
    suffix: ClassVar[str]
    library_folder: ClassVar[str] = "lib"
    builds_cuda: ClassVar[bool] = False

    def torch_library(self, stem: str) -> str:
        return f"lib{stem}{self.suffix}"

    def wrapper_library(self, api: str) -> str:
        return f"lib{api}{self.suffix}"

    def own_name(self, file_name: str) -> str:
        """What a library has to call itself for Julia to find it by its bare name."""
        return file_name

    def files_to_link(self, libraries: Iterable[str]) -> list[str]:
        """The files of a libtorch that the linker needs beside these libraries."""
        return []

    def find_compiler(self, triple: Triple, toolchain: str | None, context: Context) -> Compiler:
        compiler = chosen_compiler(toolchain, context)
        compiler = compiler or identify(self.usual_compiler(triple), context)
        compiler.require_target(triple)
        return compiler

    @abstractmethod
    def usual_compiler(self, triple: Triple) -> tuple[str, ...]: ...

    def cmake_settings(self, compiler: Compiler, libraries: Sequence[Path]) -> Settings:
        """`libraries` are libtorch's."""
        if not compiler.is_cross or compiler.toolchain_file:
            return {}
        processor = compiler.target.arch
        return {"CMAKE_SYSTEM_NAME": self.cmake_name, "CMAKE_SYSTEM_PROCESSOR": processor}

    def place(self, source: Path, target: Path, stripped: bool) -> list[str]:
        """Copy a library into an artifact. Returns what it had to change, as predicates."""
        shutil.copyfile(source, target)
        return []

    def launcher(self, compiler: Compiler, context: Context) -> Launcher:
        if compiler.is_cross:
            return Launcher(obstacle=f"this machine cannot run code for {compiler.target}")
        return Launcher()

    def program_command(self, compiler: Compiler, source: Path, program: Path) -> Command:
        """Compiles a program that opens libraries."""
        return [*compiler.command, "-std=c++11", "-fno-exceptions", source, "-o", program]
