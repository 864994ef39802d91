"""Building a generated project with the CMake and Ninja that come with torchart."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import cmake
import ninja

from torchart.context import Context
from torchart.errors import ToolchainError
from torchart.processes import run_tool
from torchart.toolchain.compiler import Compiler


def cmake_program() -> str:
    return _program("cmake", cmake.CMAKE_BIN_DIR)


def ninja_program() -> str:
    return _program("ninja", ninja.BIN_DIR)


def build_project(
    project: Path, options: Mapping[str, str | Path], compiler: Compiler, context: Context
) -> Path:
    """Returns the folder that the project installed itself into."""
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
    return prefix


def _program(name: str, folder: str) -> str:
    if found := shutil.which(name, path=folder) or shutil.which(name):
        return found
    raise ToolchainError(f"{name} is missing.", f"Run `pip install --force-reinstall {name}`.")
