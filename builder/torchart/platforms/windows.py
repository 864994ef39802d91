"""Windows. libtorch is built with MSVC, so the wrapper is too; Julia sees only its C interface."""

import os
from collections.abc import Iterable
from pathlib import Path
from types import MappingProxyType

from torchart.core.errors import ToolchainError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.host.process import Command
from torchart.platforms.base import Launcher, System
from torchart.platforms.compiler import Compiler
from torchart.platforms.compiler_choice import first_program

_USE_MSVC = "Run torchart in Visual Studio's x64 Native Tools Command Prompt, with CXX unset."


class Windows(System):
    cmake_name = "Windows"
    suffix = ".dll"
    library_folder = "bin"
    runners = MappingProxyType({"x86_64": "windows-2022"})
    recipe_obstacle = (
        "libtorch is built with MSVC, whose C++ code BinaryBuilder's MinGW cannot link to"
    )
    ignores_case = True
    run_path_token = None
    # MSVC's names for the members of libtorch's classes, some of which its headers always export.
    # The first @@ ends a name, unless that is a template's.
    exported_by_headers = r"\?(\?\$.*|((?!@@).)*)@(c10|caffe2|at|torch)@@.*"

    def torch_library(self, stem: str) -> str:
        return f"{stem}{self.suffix}"

    def files_to_link(self, libraries: Iterable[str]) -> list[str]:
        return [f"lib/{name.removesuffix(self.suffix)}.lib" for name in libraries]

    def find_compiler(self, triple: Triple, toolchain: str | None, context: Context) -> Compiler:
        if Triple.host().os != "windows":
            raise ToolchainError(
                f"Building for {triple} needs a Windows machine: libtorch is built with MSVC, "
                "so the wrapper has to be too.",
                "`torchart workflow` writes a GitHub Actions workflow that builds it on one.",
            )
        compiler = super().find_compiler(triple, toolchain, context)
        if not compiler.has_msvc_abi:
            raise ToolchainError(f"{compiler} for MinGW cannot link to libtorch.", _USE_MSVC)
        return compiler

    def usual_compiler(self, triple: Triple) -> tuple[str, ...]:
        if program := first_program(["cl"]):
            return (program,)
        raise ToolchainError("MSVC's cl is not on PATH.", _USE_MSVC)

    def launcher(self, compiler: Compiler, context: Context) -> Launcher:
        return Launcher(environment={"SYSTEMROOT": os.environ.get("SYSTEMROOT", "")})

    def program_command(self, compiler: Compiler, source: Path, program: Path) -> Command:
        outputs = (f"/Fe{program}", f"/Fo{program.with_suffix('.obj')}")
        return [*compiler.command, "/nologo", "/MD", source, *outputs]
