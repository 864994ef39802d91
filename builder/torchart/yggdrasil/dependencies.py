"""A recipe's dependencies, each with its bound and the platforms that need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from torchart.core.errors import InputError
from torchart.libraries.nvidia.jlls import RUNTIME_JLL, admits, common_bounds
from torchart.yggdrasil.builds import RecipeBuild
from torchart.yggdrasil.facts import Checkout

_SUPPORT = "CompilerSupportLibraries_jll"


@dataclass(frozen=True)
class Dependency:
    """A JLL, and the version to build against. `builds` counts from 1, and is empty for all."""

    name: str
    bound: str = ""
    version: str = ""
    builds: tuple[int, ...] = ()


def of_libtorch(builds: Sequence[RecipeBuild], checkout: Checkout) -> list[Dependency]:
    """Return the dependencies of a recipe that installs libtorch."""
    return _dependencies([{_SUPPORT: "", **build.jlls} for build in builds], checkout)


def of_wrapper(
    builds: Sequence[RecipeBuild], torch_jll: str, checkout: Checkout
) -> list[Dependency]:
    """Return those of a recipe that builds only a wrapper. CUDA.augment loads CUDA_Runtime_jll."""
    needs = [{jll: bound for jll, bound in b.jlls.items() if jll == RUNTIME_JLL} for b in builds]
    own = [Dependency("Torch_jll", f"={torch_jll}"), Dependency(_SUPPORT)]
    return [*own, *_dependencies(needs, checkout)]


def _dependencies(needs: Sequence[Mapping[str, str]], checkout: Checkout) -> list[Dependency]:
    bounds = common_bounds({jll: bound for jll, bound in each.items() if bound} for each in needs)
    found = []
    for jll in sorted({jll for each in needs for jll in each}):
        users = tuple(number for number, each in enumerate(needs, 1) if jll in each)
        version = _version_to_build_with(jll, bounds[jll], checkout) if jll in bounds else ""
        # As in other recipes, the cuda tag alone keeps this one fitting, so CUDA.jl can move on.
        stated = ("", "") if jll == RUNTIME_JLL else (bounds.get(jll, ""), version)
        found.append(Dependency(jll, *stated, () if len(users) == len(needs) else users))
    return found


def _version_to_build_with(jll: str, bound: str, checkout: Checkout) -> str:
    """With no version, BinaryBuilder takes the newest that the bound admits."""
    known = checkout.versions_of(jll)
    if known and not any(admits(bound, each) for each in known):
        raise InputError(
            f"This libtorch needs {jll} {bound.removeprefix('>= ')} or later, "
            f"and Yggdrasil has {', '.join(known)}.",
            f"Update {jll.removesuffix('_jll')}'s recipe first, and give that checkout as --out.",
        )
    return next((each for each in known if admits(bound, each)), "")
