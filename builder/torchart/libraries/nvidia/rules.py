"""The facts of rules.yaml."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from torchart.core.gpu import Architectures, capability
from torchart.core.resources import load_yaml
from torchart.core.variant import Variant


@dataclass(frozen=True)
class RuntimeDependency:
    """Libraries that another opens at run time. With no `package`, they lie beside it."""

    pattern: str
    package: str | None


@dataclass(frozen=True)
class OptionalPackage:
    """A package that a build can do without. `functions` is a pattern of their names."""

    name: str
    title: str
    functions: str


@cache
def _rules() -> Any:
    return load_yaml(Path(__file__).with_name("rules.yaml"))


def is_nvidias(name: str) -> bool:
    return _nvidias_names().fullmatch(name) is not None


@cache
def _nvidias_names() -> re.Pattern[str]:
    stems, mark = "|".join(_rules()["nvidia"]), "(-[0-9a-f]{8,32})?"
    return re.compile(
        rf"lib({stems}){mark}(\.[0-9a-f]{{8}})?\.so[.\d]*|({stems})(64)?[_.\d]*(\.alt)?{mark}\.dll",
        re.IGNORECASE,
    )


def is_driver(name: str) -> bool:
    return re.fullmatch(_rules()["driver"], name) is not None


def opened_by(name: str, cuda: tuple[int, int]) -> Iterator[RuntimeDependency]:
    for rule in _rules()["opened_at_run_time"]:
        if match := re.fullmatch(rule["by"], name):
            pattern = rule["opens"].replace("<cuda>", str(cuda[0]))
            if "<1>" in pattern:
                pattern = pattern.replace("<1>", match[1])
            yield RuntimeDependency(pattern, rule.get("package"))


def lacking_parts(name: str, present: Collection[str]) -> list[str]:
    """Return what a library opens at run time and cannot work without, less what is present."""
    rows = _rules()["parts"].items()
    parts = next((parts for pattern, parts in rows if re.fullmatch(pattern, name)), ())
    return [part for part in parts if not any(each.startswith(part) for each in present)]


def whole_of(part: str, names: Collection[str]) -> str | None:
    """Return the one of `names` that opens `part` as a piece of itself, if there is one."""
    for name in filter(is_nvidias, names):
        if any(re.fullmatch(opened.pattern, part) for opened in opened_by(name, (0, 0))):
            return name
    return None


def package_of(library: str) -> str:
    """Return the short name of a library's package, such as cublas for libcublasLt.so.13."""
    stem = re.split(r"[-_.]", library.lower().removeprefix("lib"))[0]
    return str(_rules()["packages"].get(stem, stem))


def is_dated_by_ptx(package: str) -> bool:
    return package in _rules()["dated_by_ptx"]


def is_under_toolkit_agreement(package: str) -> bool:
    return package in _rules()["under_toolkit_agreement"]


def jll_of(library: str) -> str | None:
    """Return the JLL of CUDA.jl's that has a library, if one does."""
    rows = _rules()["jlls"].items() if is_nvidias(library) else ()
    return next((jll for jll, row in rows if package_of(library) in row), None)


def first_runtime_jll(cuda: tuple[int, int]) -> str:
    return str(_for_release("first_runtime_jll", cuda))


def julia_of_jlls() -> str:
    return str(_rules()["julia_of_jlls"])


def optional_packages() -> dict[str, OptionalPackage]:
    return {name: OptionalPackage(name, **row) for name, row in _rules()["optional"].items()}


def only_releases(function: str) -> bool:
    return re.fullmatch(_rules()["releasing"], function) is not None


def header_wheels(cuda: tuple[int, int]) -> dict[str, str]:
    """Return for each header that the wrapper needs, the requirement that brings it."""
    major, minor = cuda
    wheels = _for_release("headers", cuda)
    return {header: wheel.format(major=major, minor=minor) for header, wheel in wheels.items()}


def usual_code(cuda: tuple[int, int], arch: str = "x86_64") -> Architectures:
    """Return the GPU code that PyTorch's builds for this CUDA release are known to have."""
    return Architectures.parse(_for_release(f"usual_code_{arch}", cuda))


def _for_release(table: str, cuda: tuple[int, int]) -> Any:
    rows = _rules()[table].items()
    return next(row for releases, row in rows if Variant(cuda).tag in SpecifierSet(releases))


def nvcc_warning(gpu: int, variant: Variant) -> str | None:
    if variant.cuda is None:
        return None
    known, cuda = _rules()["nvcc"].get(gpu, {}), Version(variant.tag)
    nvcc = f"The nvcc of CUDA {cuda}"
    if "last" in known and cuda > Version(known["last"]):
        return f"{nvcc} has dropped {capability(gpu)}; the last that has it is {known['last']}."
    if "first" in known and cuda < Version(known["first"]):
        return f"{nvcc} does not know {capability(gpu)}; the first that does is {known['first']}."
    if any(cuda in SpecifierSet(releases) for releases in known.get("deprecated", ())):
        return f"{nvcc} deprecates {capability(gpu)}."
    return None
