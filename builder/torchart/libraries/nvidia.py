"""The facts of nvidia.yaml."""

import re
from collections.abc import Iterator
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


@cache
def _rules() -> Any:
    return load_yaml(Path(__file__).with_name("nvidia.yaml"))


def is_nvidias(name: str) -> bool:
    return re.fullmatch(_rules()["nvidia"], name) is not None


def is_driver(name: str) -> bool:
    return re.fullmatch(_rules()["driver"], name) is not None


def opened_by(name: str, cuda: tuple[int, int]) -> Iterator[RuntimeDependency]:
    for rule in _rules()["opened_at_run_time"]:
        if match := re.fullmatch(rule["by"], name):
            pattern = rule["opens"].replace("<cuda>", str(cuda[0]))
            if "<1>" in pattern:
                pattern = pattern.replace("<1>", match[1])
            yield RuntimeDependency(pattern, rule.get("package"))


def package_with(stem: str) -> str:
    """Return the short name of the package that has a library, such as cublas for cublaslt."""
    return str(_rules()["packages"].get(stem, stem))


def header_wheels(cuda: tuple[int, int]) -> dict[str, str]:
    """Return for each header that the wrapper needs, the requirement that brings it."""
    major, minor = cuda
    wheels = _for_release("headers", cuda)
    return {header: wheel.format(major=major, minor=minor) for header, wheel in wheels.items()}


def usual_code(cuda: tuple[int, int]) -> Architectures:
    """Return the GPU code that PyTorch's builds for this CUDA release are known to have."""
    return Architectures.parse(_for_release("usual_code", cuda))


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
