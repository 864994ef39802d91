"""Windows. libtorch is built with MSVC, so the wrapper is too; Julia sees only its C interface."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import MappingProxyType

from torchart.core.errors import ToolchainError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.host.process import Command
from torchart.platforms.base import Launcher, System
from torchart.platforms.cmake import CMakeSettings
from torchart.platforms.compiler import Compiler
from torchart.platforms.compiler_choice import first_program
from torchart.platforms.getting_a_compiler import install_command
from torchart.platforms.windows_sdk import HOW_TO_GET, WindowsSdk, cross_settings, tool_beside

_USE_MSVC = "Run torchart in Visual Studio's x64 Native Tools Command Prompt, with CXX unset."


class Windows(System):
    cmake_name = "Windows"
    suffix = ".dll"
    library_folder = "bin"
    runners = MappingProxyType({"x86_64": "windows-2022"})
    is_compiled_by_recipes = False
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
        if Triple.host().os == "windows" or (toolchain or "").endswith(".cmake"):
            compiler = super().find_compiler(triple, toolchain, context)
        elif toolchain:
            compiler = WindowsSdk.read(toolchain).compiler(context)
        else:
            raise ToolchainError(
                f"Building for {triple} here needs a Windows SDK: libtorch is built for MSVC's "
                "C++ library, so the wrapper has to be too.",
                HOW_TO_GET,
            )
        if not compiler.has_msvc_abi:
            raise ToolchainError(f"{compiler} for MinGW cannot link to libtorch.", _USE_MSVC)
        return compiler

    def usual_compiler(self, triple: Triple) -> tuple[str, ...]:
        if program := first_program(["cl"]):
            return (program,)
        remedy = f"If you have no Visual Studio, install it with `{install_command()}`. {_USE_MSVC}"
        raise ToolchainError("MSVC's cl is not on PATH.", remedy)

    def cmake_settings(self, compiler: Compiler, libraries: Sequence[Path]) -> CMakeSettings:
        settings = super().cmake_settings(compiler, libraries)
        return {**settings, **cross_settings(compiler)} if compiler.link_flags else settings

    def launcher(self, compiler: Compiler, context: Context) -> Launcher:
        if not compiler.is_cross:
            return Launcher(environment={"SYSTEMROOT": os.environ.get("SYSTEMROOT", "")})
        wine = first_program(["wine", "wine64"])
        if wine is None or Triple.host().arch != compiler.target.arch:
            return Launcher(
                obstacle="there is no Wine for x86_64 (Debian: apt install wine wine64)"
            )
        return Launcher((wine,), _wine_environment(context))

    def program_command(self, compiler: Compiler, source: Path, program: Path) -> Command:
        outputs = (f"/Fe{program}", f"/Fo{program.with_suffix('.obj')}")
        if not compiler.link_flags:
            return [*compiler.command, "/nologo", "/MD", source, *outputs]
        linker = f"-B{tool_beside(compiler, 'lld-link').parent}"
        start = [*compiler.command, "/MD", *outputs, "-fuse-ld=lld-link", f"/clang:{linker}"]
        return [*start, f"/Tp{source}", "/link", *compiler.link_flags]


def _wine_environment(context: Context) -> dict[str, str]:
    """WINEPATH may name a folder with those of Microsoft's runtime DLLs that Wine lacks."""
    return {
        "WINEPREFIX": str(context.cache.hold(context.cache.folder("unpacked") / "wine")),
        "WINEDEBUG": "-all",
        # Or Wine would offer to download .NET and a browser.
        "WINEDLLOVERRIDES": "mscoree=;mshtml=",
        # Intel's OpenMP asks about the processors in a way that Wine cannot answer.
        "KMP_AFFINITY": "disabled",
        "LC_ALL": "C.UTF-8",
        **{
            name: os.environ[name]
            for name in ("WINEPREFIX", "WINEPATH", "HOME")
            if name in os.environ
        },
    }
