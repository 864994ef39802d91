"""Refusing compiled operators that were built for another libtorch, before anything compiles."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydemumble import demangle

from torchart.binary.library import platform_of, read_linkage, read_symbols
from torchart.binary.torch_symbols import TORCH_SYMBOL, string_abi_of
from torchart.core.errors import InputError
from torchart.libraries.nvidia.rules import is_nvidias
from torchart.libtorch.probe import Libtorch
from torchart.operators.prebuilt import Prebuilt, PrebuiltLibrary

# Why a library does not fit, and what would.
_Misfit = tuple[str, str]


def require_fit(given: Prebuilt, libtorch: Libtorch, its_libraries: Mapping[str, Path]) -> None:
    for library in given.libraries:
        misfits = (
            *_other_platform(library, libtorch),
            *_other_variant(library, libtorch),
            *_other_release(library, libtorch),
        )
        misfit = next(iter(misfits), None) or _absent_symbols(library, libtorch, its_libraries)
        if misfit:
            raise InputError(
                f"--operators {given.location} does not fit {libtorch}: "
                f"{library.path.name} {misfit[0]}.",
                f"{misfit[1]} Or give the folder of its C++ sources.",
            )


def _other_platform(library: PrebuiltLibrary, libtorch: Libtorch) -> Iterator[_Misfit]:
    found, wanted = platform_of(library.path), libtorch.triple
    abi = wanted.string_abi and string_abi_of(read_symbols(library.path))
    if (found.os, found.arch) != (wanted.os, wanted.arch):
        yield f"is for {found}", f"Take its build for {wanted}."
    elif abi and abi != wanted.string_abi:
        yield (
            f"has the {abi} string ABI, and libtorch has {wanted.string_abi}",
            f"Take its build for that very libtorch, or a {abi} --triple.",
        )


def _other_variant(library: PrebuiltLibrary, libtorch: Libtorch) -> Iterator[_Misfit]:
    needed, stated = read_linkage(library.path).needed, library.origin.variant
    cuda, name = libtorch.variant.cuda, library.origin.name
    of_cuda = [each for each in needed if is_nvidias(each) or "_cuda" in each]
    runtimes = (re.match(r"(?:lib)?cudart.*(?:\.so\.|64_)(\d\d)", each) for each in needed)
    major = next((int(match[1]) for match in runtimes if match), None)
    if of_cuda and not cuda:
        yield (
            f"is a CUDA build, which needs {of_cuda[0]}",
            f"Take {name} for the CPU: its wheel with +cpu in the version, or conda-forge's build "
            "whose name starts with cpu.",
        )
    elif cuda and stated == "cpu" and library.registers:
        yield "has code only for the CPU", f"Take {name} for {libtorch.variant}."
    elif cuda and major not in (None, cuda[0]):
        yield f"is for CUDA {major}", f"Take {name} for {libtorch.variant}, or another --variant."


def _other_release(library: PrebuiltLibrary, libtorch: Libtorch) -> Iterator[_Misfit]:
    for bound in library.origin.torch_bounds:
        try:
            is_admitted = SpecifierSet(bound).contains(libtorch.version)
        except InvalidSpecifier:
            continue  # Only conda reads it, and the symbols still tell.
        if not is_admitted:
            yield (
                f"belongs to {library.origin}, which is for torch {bound}",
                f"Take the {library.origin.name} that is for {libtorch.version}, "
                "or give its release as --torch-version.",
            )


def _absent_symbols(
    library: PrebuiltLibrary, libtorch: Libtorch, its_libraries: Mapping[str, Path]
) -> _Misfit | None:
    symbols = read_symbols(library.path)
    own = [name for name in its_libraries if re.search("torch|c10", name)]
    named = (symbols.imported_from.get(name, ()) for name in own)
    absent = set(filter(_is_of_torch, symbols.imported)).union(*named) & symbols.imported
    if absent:
        absent = absent.difference(*(read_symbols(its_libraries[name]).exported for name in own))
    if not absent:
        return None
    return (
        f"needs {demangle(min(absent)) or min(absent)}, which that lacks, "
        "so it was built for another release or for PyTorch's Python part",
        f"Take a build of it for {libtorch.version}, or give its release as --torch-version.",
    )


def _is_of_torch(symbol: str) -> bool:
    return bool(TORCH_SYMBOL.match(symbol)) or symbol.startswith("aoti_torch_")
