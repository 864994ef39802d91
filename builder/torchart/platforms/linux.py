"""Linux with glibc, natively or for another processor."""

import os
import shutil
from pathlib import Path
from types import MappingProxyType

from torchart.binary.elf_edit import clear_executable_stack, drop_foreign_run_paths, strip
from torchart.binary.library import platform_of
from torchart.core.errors import ToolchainError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.host.process import Command
from torchart.platforms.base import Launcher, System
from torchart.platforms.compiler import INSTALL_ONE, Compiler
from torchart.platforms.compiler_choice import USUAL_NAMES, first_program
from torchart.platforms.pinned import PinnedCompiler, PinnedGcc

_ZLIB = "libz.so.1"
_LOADERS = {"aarch64": "lib/ld-linux-aarch64.so.1", "x86_64": "lib64/ld-linux-x86-64.so.2"}


class Linux(System):
    cmake_name = "Linux"
    suffix = ".so"
    runners = MappingProxyType({"x86_64": "ubuntu-24.04", "aarch64": "ubuntu-24.04-arm"})
    builds_cuda = has_string_abis = has_flat_namespace = True

    def pinned_compiler(self, triple: Triple) -> PinnedCompiler | None:
        return PinnedGcc.of(triple)

    def usual_compiler(self, triple: Triple) -> tuple[str, ...]:
        host, cross = Triple.host(), f"{triple.arch}-linux-gnu"
        if (host.os, host.arch) == (triple.os, triple.arch):
            if program := first_program(USUAL_NAMES):
                return (program,)
            raise ToolchainError(
                f"No C++ compiler is on PATH ({', '.join(USUAL_NAMES)}).", INSTALL_ONE
            )
        if program := first_program([f"{cross}-g++", f"{triple.arch}-conda-linux-gnu-g++"]):
            return (program,)
        raise ToolchainError(
            f"No C++ compiler for {cross} is on PATH.",
            f"Install one (Debian and Ubuntu: apt install g++-{cross.replace('_', '-')}), "
            "or name one with --toolchain.",
        )

    def place(self, source: Path, target: Path, stripped: bool) -> list[str]:
        if stripped:
            strip(source, target)
        else:
            shutil.copyfile(source, target)
        changes = []
        if clear_executable_stack(target):
            changes.append("no longer asks for an executable stack, which glibc 2.41 refuses")
        if drop_foreign_run_paths(target):
            changes.append("no longer has folders of the machine that built it in its run path")
        return changes

    def launcher(self, compiler: Compiler, context: Context) -> Launcher:
        if not compiler.is_cross or Triple.host().os != "linux":
            return super().launcher(compiler, context)
        arch = compiler.target.arch
        qemu = first_program([f"qemu-{arch}", f"qemu-{arch}-static"])
        if qemu is None:
            return Launcher(obstacle=f"there is no qemu-{arch} (Debian: apt install qemu-user)")
        libc = compiler.locate("file", "libc.so.6", context)
        roots = (root for root in libc.parents if (root / _LOADERS[arch]).exists()) if libc else ()
        if not libc or not (root := next(iter(roots), None)):
            return Launcher(obstacle=f"the compiler has no glibc for {arch} to run with")
        cxx_runtime = compiler.locate("file", "libstdc++.so.6", context)
        zlib = self._zlib(compiler, context)
        folders = dict.fromkeys(str(path.parent) for path in (libc, cxx_runtime, zlib) if path)
        emulator = (qemu, "-L", str(root), "-E", f"LD_LIBRARY_PATH={':'.join(folders)}")
        return Launcher(emulator, lacks=() if zlib else (_ZLIB,))

    def program_command(self, compiler: Compiler, source: Path, program: Path) -> Command:
        return [*super().program_command(compiler, source, program), "-Wl,--as-needed", "-ldl"]

    def _zlib(self, compiler: Compiler, context: Context) -> Path | None:
        folders = filter(None, os.environ.get("LIBRARY_PATH", "").split(os.pathsep))
        paths = [*(Path(f, _ZLIB) for f in folders), compiler.locate("file", _ZLIB, context)]
        found = (path for path in paths if path and path.is_file())
        return next((path for path in found if platform_of(path).matches(compiler.target)), None)
