"""The JLLs of CUDA.jl that a build depends on, and their bounds."""

import re
from collections.abc import Iterable, Mapping

from packaging.version import Version

from torchart.core.errors import InputError
from torchart.libraries.nvidia import rules as nvidia
from torchart.libtorch.probe import Libtorch

# It chooses the toolkit, which the others follow. With a toolkit, it loads CUDA_Compiler_jll.
RUNTIME_JLL = "CUDA_Runtime_jll"
CUDNN_JLL = "CUDNN_jll"
# A package that named it would have it open its libraries even on a machine with no GPU.
_COMPILER_JLL = "CUDA_Compiler_jll"
_OLDEST_CUDA = 11


def require_jlls_for(libtorch: Libtorch) -> None:
    if libtorch.variant.cuda and libtorch.variant.cuda[0] < _OLDEST_CUDA:
        raise InputError(
            f"CUDA.jl's JLLs have the libraries of CUDA {_OLDEST_CUDA} and later, "
            f"and not those of {libtorch}.",
            "Use --cuda-libs bundle, or a newer --variant.",
        )


def bounds_for(libtorch: Libtorch, libraries: Iterable[str]) -> dict[str, str]:
    """Return the oldest version that will do, of each JLL to depend on for these libraries."""
    used = {jll: name for name in libraries if (jll := nvidia.jll_of(name))}
    if not (used and libtorch.variant.cuda):
        return {}
    bounds = {RUNTIME_JLL: nvidia.first_runtime_jll(libtorch.variant.cuda)}
    if CUDNN_JLL in used:
        bounds[CUDNN_JLL] = cudnn_of(libtorch) or used[CUDNN_JLL].rpartition(".")[2]
    return bounds


def common_bounds(builds: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Return the [compat] entries for a package of several builds, given each one's bounds."""
    common: dict[str, str] = {}
    for jll, bound in (row for bounds in builds for row in bounds.items()):
        oldest, newest = sorted((bound, common.get(jll, bound)), key=Version)
        if jll not in (RUNTIME_JLL, _COMPILER_JLL) and not admits(oldest, newest):
            raise InputError(
                f"One build needs {jll} {oldest} and another {newest}, and one package cannot.",
                "Leave one of the two out, or build it with --cuda-libs bundle.",
            )
        # With an older toolkit, a package passes over the builds that need a newer one.
        common[jll] = oldest if jll == RUNTIME_JLL else newest
    return {jll: compat_of(jll, bound) for jll, bound in common.items() if jll != _COMPILER_JLL}


def compat_of(jll: str, oldest: str) -> str:
    """CUDA_Runtime_jll's breaking releases change its Julia code, which our packages never call."""
    return f">= {oldest}" if jll == RUNTIME_JLL else oldest


def admits(bound: str, version: str) -> bool:
    """Tell whether a version meets a bound, by Pkg's rule that 0.5 ends at 0.6 and 9.2 at 10."""
    lowest, given = Version(bound.removeprefix(">=")), Version(version)
    fixed = 0 if bound.startswith(">=") else 1 if lowest.major else 2
    return given >= lowest and given.release[:fixed] == lowest.release[:fixed]


def cudnn_of(libtorch: Libtorch) -> str | None:
    """Return the cuDNN that libtorch was built with, as 9.24."""
    macros = libtorch.tree.text("include/caffe2/core/macros.h")
    stated = re.search(r'"CUDNN_VERSION", "(\d+\.\d+)', macros)
    return stated[1] if stated else None
