"""What Yggdrasil offers a recipe: as a checkout has it, or else as facts.yaml remembers it."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from packaging.version import Version

from torchart.core.files import read_text
from torchart.core.resources import load_yaml
from torchart.libraries.nvidia.jlls import admits
from torchart.libraries.nvidia.rules import julia_of_jlls

RECIPE = "build_tarballs.jl"


@cache
def facts() -> Any:
    return load_yaml(Path(__file__).with_name("facts.yaml"))


def assigned_version(name: str, recipe: str) -> str | None:
    """Return the version that a recipe's text gives a variable."""
    found = re.search(rf'(?m)^(?:const )?{name} = v"(\d+\.\d+(?:\.\d+)?)"', recipe)
    return found[1] if found else None


def stated_julia(recipe: str) -> str | None:
    found = re.search(r'(?m)^[^#\n]*julia_compat *= *"(\d+\.\d+)', recipe)
    return found[1] if found else None


@dataclass(frozen=True)
class Checkout:
    """The folder that recipes go into, which need not be a checkout of Yggdrasil."""

    root: Path

    @property
    def toolkits(self) -> list[str]:
        return self._own_toolkits() or list(facts()["toolkits"])

    def lacks_toolkit(self, tag: str) -> bool:
        """Only a checkout can tell that Yggdrasil lacks one that is newer than the table."""
        is_known = self._own_toolkits() or Version(tag) < max(map(Version, self.toolkits))
        return bool(is_known) and tag not in self.toolkits

    @property
    def macos_sdks(self) -> list[str]:
        listed = re.findall(r'(?m)^ +"(\d+\.\d+)" =>', self._text("platforms/macos_sdks.jl"))
        known: list[str] = facts()["macos_sdks"]
        return sorted((e for e in listed if Version(e) >= Version(known[0])), key=Version) or known

    def versions_of(self, jll: str) -> list[str]:
        """Return the versions that the checkout builds of a JLL, newest first."""
        versions = (assigned_version("version", text) for text in self._recipes_of(jll))
        return sorted(filter(None, versions), key=Version, reverse=True)

    def oldest_julia(self, jll: str, bound: str) -> str | None:
        """Return the oldest Julia on which a JLL installs, with those that it depends on."""
        if facts()["jlls"].get(jll, {}).get("comes_with_julia"):
            return None
        needs = [self._julia_of(jll, bound)]
        if jll.startswith(("CUD", "NCCL")):
            needs += [self._julia_of("CUDA_Driver_jll", ""), julia_of_jlls()]
        return max(filter(None, needs), key=Version, default=None)

    def _julia_of(self, jll: str, bound: str) -> str | None:
        """Of several recipes, any whose version meets the bound will do."""
        versions = {text: assigned_version("version", text) for text in self._recipes_of(jll)}
        fitting = (text for text, v in versions.items() if not (bound and v) or admits(bound, v))
        return min(filter(None, map(stated_julia, fitting)), key=Version, default=None)

    def _own_toolkits(self) -> list[str]:
        pattern = r"(?s)const cuda_(?:full|prerelease)_versions = \[(.*?)\]"
        lists = re.findall(pattern, re.sub(r"#.*", "", self._text("platforms/cuda.jl")))
        return re.findall(r'v"(\d+\.\d+)', "".join(lists))

    def _recipes_of(self, jll: str) -> list[str]:
        name = jll.removesuffix("_jll")
        folders = (name, f"{name}@*", f"*/{name}", f"*/{name}@*")
        found = (path for each in folders for path in self.root.glob(f"{name[0]}/{each}/{RECIPE}"))
        return [read_text(path) for path in sorted(found)]

    def _text(self, name: str) -> str:
        return read_text(self.root / name) if (self.root / name).is_file() else ""
