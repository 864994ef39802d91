"""Microsoft's headers and libraries, as xwin lays them out, and the clang-cl that uses them."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.core.errors import InputError, ToolchainError
from torchart.core.files import expand_home
from torchart.host.context import Context
from torchart.platforms.cmake import CMakeSettings
from torchart.platforms.compiler import Compiler, identify
from torchart.platforms.compiler_choice import first_program

HOW_TO_GET = (
    "Get Microsoft's headers and libraries with `xwin splat --output DIR`, which asks you to "
    "accept Microsoft's licence, and give --toolchain DIR. Or build on Windows: "
    "`torchart workflow` writes a GitHub Actions workflow that does."
)
_HEADERS = ("crt/include", "sdk/include/ucrt", "sdk/include/um", "sdk/include/shared")
_LIBRARIES = ("crt/lib", "sdk/lib/ucrt", "sdk/lib/um")
_INSTALL_LLVM = "Install LLVM's clang, lld and tools (Debian: apt install clang-tools lld llvm)."


@dataclass(frozen=True)
class WindowsSdk:
    headers: list[Path]
    libraries: list[Path]

    @classmethod
    def read(cls, text: str) -> "WindowsSdk":
        root = expand_home(text).absolute()
        # xwin keeps Microsoft's name for the processor only if it is asked to.
        arch = "x64" if (root / "crt/lib/x64").is_dir() else "x86_64"
        headers = [root / name for name in _HEADERS]
        libraries = [root / name / arch for name in _LIBRARIES]
        if lacking := [each for each in (*headers, *libraries) if not each.is_dir()]:
            names = ", ".join(each.relative_to(root).as_posix() for each in lacking)
            raise InputError(f"--toolchain {text} is no Windows SDK: it lacks {names}.", HOW_TO_GET)
        return cls(headers, libraries)

    def compiler(self, context: Context) -> Compiler:
        # Not in one word, as clang-cl could take a path that starts with / for an option.
        headers = (word for folder in self.headers for word in ("-imsvc", str(folder)))
        found = identify((_clang_cl(), "--target=x86_64-pc-windows-msvc", *headers), context)
        return replace(found, link_flags=tuple(f"-libpath:{each}" for each in self.libraries))


def cross_settings(compiler: Compiler) -> CMakeSettings:
    tools = {"LINKER": "lld-link", "AR": "llvm-lib", "RC_COMPILER": "llvm-rc"}
    flags = " ".join(["-manifest:no", *(f'"{flag}"' for flag in compiler.link_flags)])
    return {
        **{f"CMAKE_{variable}": tool_beside(compiler, name) for variable, name in tools.items()},
        **{f"CMAKE_{kind}_LINKER_FLAGS_INIT": flags for kind in ("EXE", "SHARED")},
        # xwin leaves the debug libraries out, which CMake's own trials would link.
        "CMAKE_TRY_COMPILE_CONFIGURATION": "Release",
    }


def tool_beside(compiler: Compiler, name: str) -> Path:
    """Find another of LLVM's programs, of the compiler's own version if there are several."""
    own = Path(compiler.command[0]).resolve().with_name(name)
    if found := first_program([str(own), f"{name}-{compiler.version.major}", name]):
        return Path(found)
    raise ToolchainError(
        f"Building for Windows here needs {name}, and there is none.", _INSTALL_LLVM
    )


def _clang_cl() -> str:
    numbered = (path.name for each in os.get_exec_path() for path in Path(each).glob("clang-cl-*"))
    newest = sorted(numbered, key=lambda name: (len(name), name), reverse=True)
    if program := first_program(["clang-cl", *newest]):
        return program
    raise ToolchainError(
        "Building for Windows here needs clang-cl, and there is none.", _INSTALL_LLVM
    )
