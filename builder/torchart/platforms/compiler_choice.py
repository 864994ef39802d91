"""The compiler that the user has chosen: by --toolchain, else by CXX, else by CC."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from torchart.core.errors import InputError, ToolchainError
from torchart.core.files import expand_home
from torchart.host.context import Context
from torchart.platforms.cmake import compiler_of
from torchart.platforms.compiler import INSTALL_ONE, Compiler, identify

USUAL_NAMES = ("c++", "g++", "clang++")
_CXX_BESIDE = {"gcc": "g++", "clang": "clang++", "cc": "c++"}


def chosen_compiler(toolchain: str | None, context: Context) -> Compiler | None:
    if toolchain is not None:
        return _from_toolchain(toolchain, context)
    if variable := choosing_variable():
        return identify(_from_variable(variable, os.environ[variable].strip()), context)
    return None


def choosing_variable() -> str | None:
    return next((name for name in ("CXX", "CC") if os.environ.get(name, "").strip()), None)


def first_program(names: Iterable[str]) -> str | None:
    found = next(filter(None, map(shutil.which, names)), None)
    return found and str(Path(found).absolute())


def _from_toolchain(text: str, context: Context) -> Compiler:
    path = expand_home(text)
    if path.suffix == ".cmake":
        if not path.is_file():
            raise InputError(f"--toolchain {path} does not exist.", "Check the path.")
        file = path.absolute()
        return replace(identify(compiler_of(file, context), context), toolchain_file=file)
    prefix = f"{path}{os.sep}" if path.is_dir() else f"{str(path).removesuffix('-')}-"
    names = [prefix + name for name in USUAL_NAMES]
    if program := first_program(names):
        return identify((program,), context)
    raise ToolchainError(
        f"--toolchain {text} names no compiler: there is no {' or '.join(names)}.",
        "Give pinned, a .cmake toolchain file, or a prefix such as aarch64-linux-gnu-.",
    )


def _from_variable(variable: str, text: str) -> tuple[str, ...]:
    try:
        words = [text] if shutil.which(text) else shlex.split(text, posix=os.name != "nt")
    except ValueError as error:
        raise ToolchainError(f"{variable}={text} cannot be read: {error}.", INSTALL_ONE) from error
    if variable == "CC":
        # The wrapper has no C, so CC stands for the C++ compiler that goes with it.
        words = [
            re.sub(r"\b(gcc|clang|cc)(?=(-[\d.]+)?(\.exe)?$)", lambda m: _CXX_BESIDE[m[1]], word)
            for word in words
        ]
    if program := first_program(words[:1]):
        return (program, *words[1:])
    raise ToolchainError(f"{variable} names {words[0]}, but there is no such program.", INSTALL_ONE)
