"""macOS, with Apple's clang or, from another system, with zig."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from torchart.binary.floors import version_floors
from torchart.binary.relink import relink
from torchart.errors import ToolchainError
from torchart.systems.base import System
from torchart.toolchain.choice import first_program
from torchart.toolchain.cmake import Settings
from torchart.toolchain.compiler import Compiler
from torchart.triples import Triple

_APPLE_NAMES = {"aarch64": "arm64", "x86_64": "x86_64"}
_ZIG_FLAGS = (
    # zig takes -O0 to mean a debug build, with traps and checks that change what the code does.
    "-g0 -fno-sanitize=undefined"
    " -U_LIBCPP_HARDENING_MODE -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE"
    # So the headers keep to what the libc++ of the oldest macOS has.
    " -U_LIBCPP_HAS_NO_VENDOR_AVAILABILITY_ANNOTATIONS"
)


class MacOS(System):
    cmake_name = "Darwin"
    suffix = ".dylib"

    def own_name(self, file_name: str) -> str:
        return f"@rpath/{file_name}"

    def usual_compiler(self, triple: Triple) -> tuple[str, ...]:
        host = Triple.host()
        if host.os == "macos":
            if program := first_program(["clang++"]):
                other = ("-arch", _APPLE_NAMES[triple.arch]) if host.arch != triple.arch else ()
                return (program, *other)
            raise ToolchainError("There is no clang++.", "Run `xcode-select --install`.")
        wheel = find_spec("ziglang")
        own = [str(Path(wheel.origin).with_name("zig"))] if wheel and wheel.origin else []
        if zig := first_program([*own, "zig"]):
            return (zig, "c++", f"--target={triple.arch}-macos")
        raise ToolchainError(
            f"Building for {triple} on {host.os} needs zig, and there is none.",
            "Install torchart with its extra: pip install '.[zig]'. Or build on a Mac.",
        )

    def cmake_settings(self, compiler: Compiler, libraries: Sequence[Path]) -> Settings:
        arch, oldest = compiler.target.arch, version_floors(libraries)["macos"] or "11.0"
        settings = dict(super().cmake_settings(compiler, libraries))
        if not compiler.is_zig:
            return settings | {"CMAKE_OSX_DEPLOYMENT_TARGET": oldest}
        linker = (sys.executable, "-m", "torchart.systems.zig_link", _APPLE_NAMES[arch])
        return settings | {
            "CMAKE_CXX_COMPILER_TARGET": f"{arch}-macos.{oldest}",
            "CMAKE_CXX_FLAGS_INIT": _ZIG_FLAGS,
            "CMAKE_CXX_LINKER_LAUNCHER": ";".join(linker),
            # CMake's own trial would have zig compile its libc++ first.
            "CMAKE_EXE_LINKER_FLAGS_INIT": "-nostdlib++",
            # CMake insists on having one, though this project never calls it.
            "CMAKE_INSTALL_NAME_TOOL": "false",
        }

    def place(self, source: Path, target: Path, stripped: bool) -> list[str]:
        """Never stripped: that would void the signature."""
        changes = super().place(source, target, stripped)
        return changes + ["now looks for its libraries only beside itself"] * relink(target)
