"""What a libtorch really is, read from its contents and never from its name."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from packaging.version import Version

from torchart.binary.elf import read_symbols
from torchart.binary.library import platform_of
from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.core.variant import CPU, Variant
from torchart.host.context import Context
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.fetch import Source
from torchart.libtorch.layout import Tree, open_tree
from torchart.libtorch.request import Request
from torchart.platforms import system_of

_VERSION_HEADERS = (
    "include/torch/headeronly/version.h",
    "include/torch/csrc/api/include/torch/version.h",
)
_VERSION_MACROS = r"(?s)" + ".*?".join(
    rf"define TORCH_VERSION_{part} (\d+)" for part in ("MAJOR", "MINOR", "PATCH")
)
_VERSION_CLUES = (
    *((header, _VERSION_MACROS) for header in _VERSION_HEADERS),
    ("build-version", r"(\d+)\.(\d+)\.(\d+)"),
    ("version.py", r"__version__ = .(\d+)\.(\d+)\.(\d+)"),
)
_CUDA_CLUES = (
    ("include/caffe2/core/macros.h", r'"CUDA_VERSION", "(\d+)\.(\d)'),
    ("version.py", r"(?m)^cuda\b.*= .(\d+)\.(\d)"),
    ("build-version", r"\+cu(\d+)(\d)"),
)
VARIANT_FILES = tuple(name for name, _ in _CUDA_CLUES)
_STANDARD_CLUES = (("share/cmake/Torch/TorchConfig.cmake", r"CXX_STANDARD (\d+)"),)
_OTHER_ACCELERATORS = {"c10_hip": "ROCm", "c10_xpu": "Intel XPU"}


@dataclass(frozen=True)
class Libtorch:
    source: Source
    tree: Tree
    version: Version
    variant: Variant
    triple: Triple
    cxx_standard: int

    def __str__(self) -> str:
        return f"libtorch {self.version}+{self.variant}"


class OtherVariantError(InputError):
    """A libtorch is of the variant `found`, which is not the one that was asked for."""

    def __init__(self, message: str, remedy: str, found: Variant) -> None:
        super().__init__(message, remedy)
        self.found = found


def probe(source: Source, tree: Tree) -> Libtorch:
    numbers = _first_clue(tree.text, _VERSION_CLUES)
    if numbers is None or not tree.has("include/ATen/ATen.h"):
        raise InputError(
            f"{source.path} has libtorch's libraries but not its headers or version.",
            "Give --libtorch a whole zip, wheel or folder, with include/ beside lib/.",
        )
    version = Version(".".join(numbers))
    core = tree.library(tree.core_library)
    triple = platform_of(core)
    if system_of(triple).has_string_abis:
        # Only c10's own symbols count: old-ABI builds also export bits of a newer libstdc++.
        is_new_abi = any(
            re.match(r"_ZNK?3c10.*__cxx11", name) for name in read_symbols(core).exported
        )
        triple = triple.with_tags(cxxstring_abi="cxx11" if is_new_abi else "cxx03")
    stated = _first_clue(tree.text, _STANDARD_CLUES)
    standard = int(stated[0]) if stated else load_catalogue().series_of(version).cxx_standard
    return Libtorch(source, tree, version, _variant(source, tree), triple, standard)


def confirm(request: Request, libtorch: Libtorch) -> Triple:
    """Refuse a libtorch that contradicts the request; else give the platform to bind."""
    name, asked, found = libtorch.source.path.name, request.triple, libtorch.triple
    if (asked.os, asked.arch) != (found.os, found.arch):
        raise InputError(
            f"The triple is {asked}, but {name} was built for {found}.",
            f"Use --triple {found}, or a libtorch for {asked.arch} {asked.os}.",
        )
    if found.string_abi and asked.string_abi not in (None, found.string_abi):
        raise InputError(
            f"The triple {asked} has the {asked.string_abi} string ABI, "
            f"but {name} was built with the {found.string_abi} one.",
            f"Use --triple {found}, or a {asked.string_abi} libtorch "
            "(cxx11: the cxx11-abi zips, and every zip and wheel from 2.7 on).",
        )
    if request.variant not in (None, libtorch.variant):
        kind = "CUDA" if libtorch.variant.cuda else "CPU"
        raise OtherVariantError(
            f"The variant asked for is {request.variant}, "
            f"but {name} is a {kind} build ({libtorch.variant}).",
            f"Use --variant {libtorch.variant}, or a {request.variant} libtorch.",
            libtorch.variant,
        )
    if request.version not in (None, libtorch.version):
        raise InputError(
            f"The release asked for is {request.version}, but {name} holds {libtorch.version}.",
            f"Use --torch-version {libtorch.version}, or a libtorch {request.version}.",
        )
    # A CPU entry says cuda=none only where it may have a CUDA twin to be told from.
    has_cuda_tag = system_of(found).builds_cuda or libtorch.variant != CPU
    return asked.with_tags(
        cxxstring_abi=found.string_abi, cuda=libtorch.variant.tag if has_cuda_tag else None
    )


def _variant(source: Source, tree: Tree) -> Variant:
    def has_library(stem: str) -> bool:
        return tree.core_library.replace("c10", stem) in tree.library_names()

    for stem, accelerator in _OTHER_ACCELERATORS.items():
        if has_library(stem):
            raise InputError(
                f"{source.path} is a {accelerator} build.", "Use a CPU or a CUDA libtorch."
            )
    if not has_library("c10_cuda"):
        return CPU
    variant = stated_variant(tree.text)
    if variant is None:
        raise InputError(
            f"{source.path} is a CUDA build that does not say for which CUDA release.",
            "Put a file build-version beside its lib/, with a line like 2.13.0+cu130.",
        )
    return variant


def stated_variant(text: Callable[[str], str]) -> Variant | None:
    """Return the CUDA release that a libtorch's files name, given a way to read them."""
    numbers = _first_clue(text, _CUDA_CLUES)
    return Variant((int(numbers[0]), int(numbers[1]))) if numbers else None


def _first_clue(
    text: Callable[[str], str], clues: tuple[tuple[str, str], ...]
) -> tuple[str, ...] | None:
    matches = (re.search(pattern, text(name)) for name, pattern in clues)
    return next((match.groups() for match in matches if match), None)


def probe_step(request: Request, source: Source, context: Context) -> tuple[Libtorch, Triple]:
    """Probe a libtorch, refuse one that contradicts the request, and give the platform to bind."""
    with context.progress.step(f"Probe {source.path.name}"):
        libtorch = probe(source, open_tree(source, context.cache))
        return libtorch, confirm(request, libtorch)
