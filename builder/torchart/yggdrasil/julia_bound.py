"""The oldest Julia that a recipe's package works on, and why it is no older one."""

from collections.abc import Sequence
from typing import NamedTuple

from packaging.version import Version

from torchart.binary.min_versions import highest_floors, oldest_julia
from torchart.julia_packages.jll_project import OLDEST_JULIA
from torchart.yggdrasil.builds import RecipeBuild
from torchart.yggdrasil.facts import Checkout, facts


class JuliaBound(NamedTuple):
    version: str
    cause: str = ""

    def rise_from(self, earlier: str | None) -> str | None:
        """Say so if it is higher than the earlier recipe's, or with none than the usual one."""
        if Version(self.version) <= Version(earlier or OLDEST_JULIA):
            return None
        before = f", where it needed {earlier}" if earlier else ""
        return f"needs Julia {self.version} or later{before}, as {self.cause}"


def gcc_for(standard: int) -> int:
    compilers = facts()["compilers"]
    return int(compilers.get(standard, compilers[max(compilers)]))


def julia_bound(builds: Sequence[RecipeBuild], gcc: int, checkout: Checkout) -> JuliaBound:
    floors, bounds = highest_floors(each.floors for each in builds), [JuliaBound(OLDEST_JULIA)]
    if julia := oldest_julia(floors):
        bounds.append(JuliaBound(julia, f"libtorch needs GLIBCXX {floors['glibcxx']}"))
    if julia := facts()["julia_of_gcc"].get(gcc):
        cause = f"libtorch's headers need GCC {gcc}, whose libstdc++ no older Julia brings"
        bounds.append(JuliaBound(julia, cause))
    for jll, bound in (row for build in builds for row in build.jlls.items()):
        if julia := checkout.oldest_julia(jll, bound):
            bounds.append(JuliaBound(julia, f"today's {jll} installs on no older one"))
    return max(bounds, key=lambda each: Version(each.version))
