"""Building a generated project with the CMake and Ninja that come with torchart."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import accumulate, filterfalse, islice
from pathlib import Path

from torchart.core.errors import ToolchainError
from torchart.core.resources import RUNTIME
from torchart.diagnosis.tools import require_success, run_tool
from torchart.host.context import Context
from torchart.host.process import Command, run, started
from torchart.platforms.compiler import Compiler

CMakeSettings = Mapping[str, str | Path]

_OWN_PROGRAMS = (("prog", "cc1plus"), ("prog", "as"), ("prog", "ld"))
_OWN_LIBRARIES = (("file", "libstdc++.so"), ("file", "libc.so.6"), ("file", "libgcc.a"))


def cmake_program() -> str:
    return _program("cmake", "CMAKE_BIN_DIR")


def ninja_program() -> str:
    return _program("ninja", "BIN_DIR")


def compiler_of(toolchain_file: Path, context: Context) -> tuple[str, ...]:
    with context.cache.workspace() as work:
        settings = {"CMAKE_TOOLCHAIN_FILE": toolchain_file}
        command = _configuration(RUNTIME / "cmake/identify", work / "build", settings)
        run_tool(command, context, f"Reading {toolchain_file}")
        return tuple((work / "build/command.txt").read_text("utf-8").splitlines())


@contextmanager
def building(
    work: Path, options: CMakeSettings, compiler: Compiler, context: Context
) -> Iterator[None]:
    """Build source/ of `work` into its prefix/, beside the block if there is a core to spare."""
    build, prefix = work / "build", work / "prefix"
    settings: dict[str, str | Path] = {"CMAKE_INSTALL_PREFIX": prefix}
    if compiler.toolchain_file:
        settings["CMAKE_TOOLCHAIN_FILE"] = compiler.toolchain_file
    else:
        program, *arguments = compiler.command
        settings["CMAKE_CXX_COMPILER"] = ";".join([Path(program).as_posix(), *arguments])
    if ccache := _ccache_for(compiler):
        settings["CMAKE_CXX_COMPILER_LAUNCHER"] = ccache
        # ccache makes the sources' paths relative, which must not show in the library.
        settings["CMAKE_CXX_FLAGS_INIT"] = "-ffile-prefix-map=../source=source"
    environment = {name: value for name, value in os.environ.items() if name != "DESTDIR"}
    environment |= {"CCACHE_BASEDIR": str(work), "ZIG_LOCAL_CACHE_DIR": str(work / "zig")}

    configure = _configuration(work / "source", build, {**settings, **options})
    run_tool(configure, context, "Configuring the wrapper", environment)
    compile_: Command = [ninja_program(), "-C", build, f"-j{context.jobs}"]
    if context.jobs > 1:
        with started(compile_, context, environment) as outcome:
            yield
        require_success(compile_, outcome.result(), "Compiling the wrapper", context)
    else:
        yield
        run_tool(compile_, context, "Compiling the wrapper", environment)
    run_tool([cmake_program(), "--install", build], context, "Installing the wrapper", environment)


def common_objects(work: Path) -> dict[str, Path]:
    """Return what the build in `work` has compiled for both interfaces, by the names it takes."""
    return {
        target + path.suffix: path
        for target in ("runtime", "aten")
        for path in (work / f"build/CMakeFiles/{target}.dir").rglob("*")
        if path.suffix in (".o", ".obj")
    }


def files_read(work: Path, compiler: Compiler, context: Context, libtorch: Path) -> set[Path]:
    """Return this machine's headers, programs and toolchain files that the build in `work` used.

    It adds the empty places where a new header would be found in place of one of those.
    """
    names = set()
    for tool in (["deps"], ["query", "build.ninja"]):
        listed = run([ninja_program(), "-C", work / "build", "-t", *tool], context, quiet=True)
        names |= set(re.findall(r"(?m)^ {4}(?:\| )?(\S.*)", listed.output))
    paths = {Path(os.path.normpath(work / "build" / name)) for name in names}
    of_libtorch = [libtorch / "include", libtorch / "include/torch/csrc/api/include"]
    paths |= _hiding_places(paths, compiler.header_folders(context), of_libtorch)
    paths |= {compiler.locate(*own, context) or work for own in _OWN_PROGRAMS + _OWN_LIBRARIES}
    # CMake's own files go by its version, which is the same in any installation.
    known = [work, libtorch, Path(import_module("cmake").CMAKE_DATA)]
    starts = tuple(f"{folder}{os.sep}" for folder in (*known, *map(Path.resolve, known)))
    return {path for path in paths if not f"{path}{os.sep}".startswith(starts)}


def _hiding_places(
    headers: set[Path], searched: Sequence[Path], others: Sequence[Path]
) -> set[Path]:
    """Return the paths that have nothing, and where something would hide one of these headers."""
    starts = [f"{folder}{os.sep}" for folder in (*searched, *others)]
    names = {
        text.removeprefix(s) for text in map(str, headers) for s in starts if text.startswith(s)
    }
    exists, places = cache(Path.exists), set()
    for folder in searched:
        for name in names:
            way = accumulate(Path(name).parts, Path.joinpath, initial=folder)
            places |= {*islice(filterfalse(exists, way), 1)}
    return places


def _configuration(source: Path, build: Path, settings: CMakeSettings) -> Command:
    definitions = (
        f"-D{name}={value.as_posix() if isinstance(value, Path) else value}"
        for name, value in {"CMAKE_MAKE_PROGRAM": Path(ninja_program()), **settings}.items()
    )
    return [cmake_program(), "-GNinja", "-S", source, "-B", build, *definitions]


def _ccache_for(compiler: Compiler) -> str | None:
    is_served = not (compiler.has_msvc_abi or compiler.is_zig or compiler.toolchain_file)
    is_in_use = "ccache" in Path(compiler.command[0]).resolve().name
    return shutil.which("ccache") if is_served and not is_in_use else None


def _program(name: str, attribute: str) -> str:
    if found := shutil.which(name, path=getattr(import_module(name), attribute)):
        return found
    raise ToolchainError(f"{name} is missing.", f"Run `pip install --force-reinstall {name}`.")
