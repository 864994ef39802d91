"""macOS, with Apple's clang or, from another system, with zig."""

import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from types import MappingProxyType

from torchart.binary.code_signature import first_changed_page, is_signed
from torchart.binary.library import platform_of
from torchart.binary.macho import LIBCXX
from torchart.binary.macho_edit import relink
from torchart.binary.min_versions import version_floors
from torchart.core.errors import InputError, ToolchainError
from torchart.core.triple import Triple
from torchart.platforms.base import System
from torchart.platforms.cmake import CMakeSettings
from torchart.platforms.compiler import INSTALL_ONE, Compiler
from torchart.platforms.compiler_choice import first_program
from torchart.platforms.pinned import PinnedCompiler, PinnedZig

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
    run_path_token = "@loader_path"
    runners = MappingProxyType({"aarch64": "macos-15", "x86_64": "macos-15-intel"})
    # dyld merges the copies of a C++ template or type by their exported names.
    exported_by_headers = r"_.*"
    shared_cxx_library = LIBCXX

    def signature_fault(self, library: Path) -> str | None:
        try:
            if not is_signed(library):
                is_required = platform_of(library).arch == "aarch64"
                return "it is not signed, which Apple silicon requires" if is_required else None
            page = first_changed_page(library)
        except InputError:
            return "its signature is damaged"
        return None if page is None else f"its page {page} was changed after it was signed"

    def own_name(self, file_name: str) -> str:
        return f"@rpath/{file_name}"

    def pinned_compiler(self, triple: Triple) -> PinnedCompiler | None:
        return PinnedZig.of(triple)

    def usual_compiler(self, triple: Triple) -> tuple[str, ...]:
        host = Triple.host()
        if host.os == "macos":
            if (program := first_program(["clang++"])) and not _is_stand_in(program):
                other = ("-arch", _APPLE_NAMES[triple.arch]) if host.arch != triple.arch else ()
                return (program, *other)
            raise ToolchainError("There is no clang++.", INSTALL_ONE)
        wheel = find_spec("ziglang")
        own = [str(Path(wheel.origin).with_name("zig"))] if wheel and wheel.origin else []
        if zig := first_program([*own, "zig"]):
            return (zig, "c++", f"--target={triple.arch}-macos")
        raise ToolchainError(
            f"Building for {triple} on {host.os} needs zig, and there is none.",
            "Run the command once without --offline, which fetches it. Or build on a Mac.",
        )

    def cmake_settings(self, compiler: Compiler, libraries: Sequence[Path]) -> CMakeSettings:
        arch, oldest = compiler.target.arch, version_floors(libraries)["macos"] or "11.0"
        settings = dict(super().cmake_settings(compiler, libraries))
        if not compiler.is_zig:
            return settings | {"CMAKE_OSX_DEPLOYMENT_TARGET": oldest}
        linker = (sys.executable, "-m", "torchart.platforms.zig_link", _APPLE_NAMES[arch])
        return settings | {
            # On a Mac too, where CMake would otherwise ask Apple's tools for an SDK.
            "CMAKE_SYSTEM_NAME": self.cmake_name,
            "CMAKE_SYSTEM_PROCESSOR": arch,
            "CMAKE_CXX_COMPILER_TARGET": f"{arch}-macos.{oldest}",
            "CMAKE_CXX_FLAGS_INIT": _ZIG_FLAGS,
            "CMAKE_CXX_LINKER_LAUNCHER": ";".join(linker),
            # CMake's own trial would have zig compile its libc++ first.
            "CMAKE_EXE_LINKER_FLAGS_INIT": "-nostdlib++",
            # CMake insists on having one, though this project never calls it.
            "CMAKE_INSTALL_NAME_TOOL": "false",
        }

    def place(self, source: Path, target: Path, stripped: bool) -> list[str]:
        """Copy a dylib and point it beside itself.

        It is never stripped, which would void its signature.
        """
        changes = super().place(source, target, stripped)
        if relink(target):
            changes.append("now looks for its libraries only beside itself")
        return changes


def _is_stand_in(program: str) -> bool:
    """Without Apple's tools, /usr/bin/clang++ only opens a dialog that offers to install them."""
    asking = ["/usr/bin/xcode-select", "--print-path"]
    return (
        program == "/usr/bin/clang++"
        and subprocess.run(asking, capture_output=True).returncode != 0
    )
