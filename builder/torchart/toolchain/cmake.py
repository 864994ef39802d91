"""Building a generated project with the CMake and Ninja that come with torchart."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import cmake
import ninja

from torchart.context import Context
from torchart.errors import ToolchainError
from torchart.processes import run_tool
from torchart.toolchain.compiler import Compiler


@dataclass(frozen=True)
class Installation:
    """What a build installed, and the `strip` that CMake found beside the compiler."""

    prefix: Path
    strip: str | None


def cmake_program() -> str:
    return _program("cmake", cmake.CMAKE_BIN_DIR)


def ninja_program() -> str:
    return _program("ninja", ninja.BIN_DIR)


def build_project(
    project: Path, options: Mapping[str, str | Path], compiler: Compiler, context: Context
) -> Installation:
    build, prefix = project.parent / "build", project.parent / "prefix"
    settings: dict[str, str | Path] = {
        "CMAKE_MAKE_PROGRAM": ninja_program(),
        "CMAKE_CXX_COMPILER": ";".join(compiler.command),
        "CMAKE_INSTALL_PREFIX": prefix,
        **options,
    }
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    configure: list[str | Path] = [cmake_program(), "-GNinja", "-S", project, "-B", build]
    run_tool([*configure, *definitions], context, "Configuring the wrapper")
    jobs = f"-j{context.jobs}"
    run_tool([ninja_program(), "-C", build, jobs], context, "Compiling the wrapper")
    install: list[str | Path] = [cmake_program(), "-E", "env", "--unset=DESTDIR", cmake_program()]
    run_tool([*install, "--install", build], context, "Installing the wrapper")
    found = re.search(r"(?m)^CMAKE_STRIP:\w+=(.*)$", (build / "CMakeCache.txt").read_text("utf-8"))
    return Installation(prefix, shutil.which(found[1]) if found else None)


def _program(name: str, folder: str) -> str:
    if found := shutil.which(name, path=folder) or shutil.which(name):
        return found
    raise ToolchainError(f"{name} is missing.", f"Run `pip install --force-reinstall {name}`.")
