"""The JLLs of CUDA.jl that a build depends on, and their bounds."""

import re
from collections.abc import Iterable, Mapping

from packaging.version import Version

from torchart.core.errors import InputError
from torchart.libraries.nvidia import rules as nvidia
from torchart.libtorch.probe import Libtorch

# It chooses the toolkit, which the others follow.
RUNTIME_JLL = "CUDA_Runtime_jll"
_OLDEST_CUDA = 11


def require_jlls_for(libtorch: Libtorch) -> None:
    if libtorch.variant.cuda and libtorch.variant.cuda[0] < _OLDEST_CUDA:
        raise InputError(
            f"CUDA.jl's JLLs have the libraries of CUDA {_OLDEST_CUDA} and later, "
            f"and not those of {libtorch}.",
            "Use --cuda-libs bundle, or a newer --variant.",
        )


def bounds_for(libtorch: Libtorch, libraries: Iterable[str]) -> dict[str, str]:
    """Return the bound on each JLL that has one of these libraries."""
    bounds = nvidia.jll_bounds()
    used = {jll: name for name in libraries if (jll := nvidia.jll_of(name))}
    return {jll: bounds[jll] or _cudnn_bound(libtorch, used[jll]) for jll in bounds if jll in used}


def common_bounds(builds: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Return the bounds that serve all builds of one package."""
    common: dict[str, str] = {}
    for jll, bound in (row for bounds in builds for row in bounds.items()):
        oldest, newest = sorted((bound, common.get(jll, bound)), key=Version)
        if not admits(oldest, newest):
            raise InputError(
                f"One build needs {jll} {oldest} and another {newest}, and one package cannot.",
                "Leave one of the two out, or build it with --cuda-libs bundle.",
            )
        common[jll] = newest
    return common


def admits(bound: str, version: str) -> bool:
    """Tell whether a version meets a bound, by Pkg's rule that 0.5 ends at 0.6 and 9.2 at 10."""
    lowest, given = Version(bound), Version(version)
    fixed = 1 if lowest.major else 2
    return given >= lowest and given.release[:fixed] == lowest.release[:fixed]


def _cudnn_bound(libtorch: Libtorch, library: str) -> str:
    """Return the cuDNN that libtorch was built with, or else the major version of its file."""
    macros = libtorch.tree.text("include/caffe2/core/macros.h")
    stated = re.search(r'"CUDNN_VERSION", "(\d+\.\d+)', macros)
    return stated[1] if stated else library.rpartition(".")[2]
