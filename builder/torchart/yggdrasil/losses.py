"""What a recipe does not serve: what the one before it had, and hosts of another CUDA."""

import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from torchart.core.files import read_text
from torchart.core.triple import Triple
from torchart.host.git import Git
from torchart.libtorch.succession import essence, lacking, variants_for
from torchart.yggdrasil.facts import RECIPE, assigned_version, facts, stated_julia

# How torchart's own recipes write a platform.
_PLATFORM = re.compile(r'(?m)^[ (;]+platform = Platform\("(\w+)", "(\w+)"([^)]*)')


class Gap(NamedTuple):
    """What a recipe does not serve. Its reviewer gets the `fact`, and its author `advice` too."""

    fact: str
    advice: str = ""


@dataclass(frozen=True)
class EarlierRecipe:
    """The recipe that is replaced. `release` is libtorch's. No `platforms` means unknown ones."""

    version: str | None
    release: str | None
    platforms: list[Triple]
    products: list[str]
    julia: str | None = None
    is_torcharts: bool = False

    @classmethod
    def read(cls, folder: Path) -> "EarlierRecipe | None":
        text = _text_before(folder)
        if text is None:
            return None
        version = assigned_version("version", text)
        # TorchCAPI's 0.2 is the version of its C interface.
        release = assigned_version("torch_version", text)
        release = release or (version if version and not version.startswith("0.") else None)
        own = [
            Triple.from_tags(
                {"arch": arch, "os": system, **dict(re.findall(r'(\w+)="(.*?)"', tags))}
            )
            for arch, system, tags in _PLATFORM.findall(text)
        ]
        registered = facts()["registered"].get(f"{folder.name} {version}", "").split()
        products = re.findall(r"(?m)^[^#\n]*Product\(.*?, *:(\w+)", text)
        platforms = own or [*map(Triple.parse, registered)]
        return cls(version, release, platforms, products, stated_julia(text), bool(own))

    def losses(
        self, platforms: Sequence[Triple], products: Collection[str], release: Version
    ) -> dict[str, Gap]:
        """Return each platform and product that goes, and why."""
        lost = {str(old): _why_not(old, release) for old in lacking(self.platforms, platforms)}
        for product in self.products:
            if product not in products:
                usual = "Torch_jll has it" if product.startswith("libtorch") else "it is not built"
                lost[product] = Gap(facts()["products"].get(product, usual))
        return lost


def _text_before(folder: Path) -> str | None:
    """Return the recipe that a pull request would replace, whatever has been written since."""
    git = Git(folder.parents[1])
    if shutil.which("git") and git.is_top:
        start = git.ask("merge-base", "HEAD", "origin/HEAD") or git.ask(
            "rev-parse", "--verify", "HEAD"
        )
        if start:
            return git.ask("show", f"{start}:{folder.parent.name}/{folder.name}/{RECIPE}")
    return read_text(folder / RECIPE) if (folder / RECIPE).is_file() else None


def _why_not(triple: Triple, release: Version) -> Gap:
    machine, variant = essence(triple)
    offered = variants_for(machine, release)
    if not offered:
        return Gap(f"PyTorch builds {release} for no such platform")
    if variant not in offered:
        return Gap(f"PyTorch builds {release} for no such CUDA")
    advice = f"To keep it, add the target `{{triple: {machine}, variant: {variant}}}`."
    return Gap("this recipe does not build it", advice)


def uncovered_hosts(
    platforms: Sequence[Triple], release: Version, toolkits: Collection[str]
) -> Iterator[Gap]:
    """Say which hosts get no artifact. CUDA.augment gives one with a toolkit no CPU build."""
    builds = [(machine, v.cuda) for machine, v in map(essence, platforms) if v.cuda]
    majors = sorted({Version(toolkit).major for toolkit in toolkits})
    for machine in dict.fromkeys(machine for machine, _ in builds):
        covered = {cuda[0] for each, cuda in builds if each == machine}
        buildable = [v for v in variants_for(machine, release) if v.tag in toolkits]
        hopeless = []
        for major in (major for major in majors if major not in covered):
            # The lowest minor version serves the most hosts.
            if variant := next((v for v in buildable if Version(v.tag).major == major), None):
                yield Gap(
                    f"On {machine}, a host with CUDA {major} gets no artifact, not even the CPU's.",
                    f"To serve it, add the target `{{triple: {machine}, variant: {variant}}}`.",
                )
            else:
                hopeless.append(str(major))
        if hopeless:
            yield Gap(
                f"On {machine}, a host with CUDA {' or '.join(hopeless)} gets no artifact, and "
                f"PyTorch has no build of {release} to add for it."
            )
