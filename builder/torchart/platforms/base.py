"""What the pipeline asks of an operating system."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.host.process import Command
from torchart.platforms.cmake import CMakeSettings
from torchart.platforms.compiler import Compiler, identify
from torchart.platforms.compiler_choice import chosen_compiler
from torchart.platforms.pinned import PinnedCompiler


@dataclass(frozen=True)
class Launcher:
    """How this machine runs a target's programs. With an `obstacle`, it cannot."""

    emulator: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    obstacle: str | None = None
    # Libraries that are left to the host, but that the emulated one does not have.
    lacks: tuple[str, ...] = ()


class System(ABC):
    """What torchart has to know of an operating system: facts first, then what it does there."""

    cmake_name: ClassVar[str]
    suffix: ClassVar[str]
    library_folder: ClassVar[str] = "lib"
    # What a run path calls the folder of its own library, where there are run paths.
    run_path_token: ClassVar[str | None] = "$ORIGIN"
    # GitHub's runner for each processor.
    runners: ClassVar[Mapping[str, str]]
    # BinaryBuilder's compiler for it can link to libtorch's C++ code.
    is_compiled_by_recipes: ClassVar[bool] = True
    # PyTorch has every CUDA variant for it, and torchart builds them.
    builds_cuda: ClassVar[bool] = False
    # Its C++ library has two string ABIs, which the triple tells apart.
    has_string_abis: ClassVar[bool] = False
    ignores_case: ClassVar[bool] = False
    # The loader takes a symbol from any library, and not only from the one that is named for it.
    has_flat_namespace: ClassVar[bool] = False
    # A pattern of what a library exports just because it includes libtorch's headers.
    exported_by_headers: ClassVar[str | None] = None
    # The C++ library that a wrapper has to link to catch libtorch's exceptions, if it might not.
    shared_cxx_library: ClassVar[str | None] = None

    def signature_fault(self, library: Path) -> str | None:
        """Say why the system would refuse a library's code signature, if it would."""
        return None

    def torch_library(self, stem: str) -> str:
        return f"lib{stem}{self.suffix}"

    def wrapper_library(self, api: str) -> str:
        return f"lib{api}{self.suffix}"

    def own_name(self, file_name: str) -> str:
        """Return what a library has to call itself for Julia to find it by its bare name."""
        return file_name

    def files_to_link(self, libraries: Iterable[str]) -> list[str]:
        """Return the files of a libtorch that the linker needs beside these libraries."""
        return []

    def pinned_compiler(self, triple: Triple) -> PinnedCompiler | None:
        """Return the compiler for the triple that torchart can fetch for this machine, if any."""
        return None

    def find_compiler(self, triple: Triple, toolchain: str | None, context: Context) -> Compiler:
        compiler = chosen_compiler(toolchain, context)
        compiler = compiler or identify(self.usual_compiler(triple), context)
        compiler.require_target(triple)
        return compiler

    @abstractmethod
    def usual_compiler(self, triple: Triple) -> tuple[str, ...]: ...

    def cmake_settings(self, compiler: Compiler, libraries: Sequence[Path]) -> CMakeSettings:
        """Return the CMake settings for this system. `libraries` are libtorch's."""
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
        """Return the command that compiles a program that opens libraries."""
        return [*compiler.command, "-std=c++11", "-fno-exceptions", source, "-o", program]
