"""What a JLL or a recipe offers today, as the start of the settings for its next version."""

from dataclasses import dataclass
from pathlib import Path

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.core.errors import InputError
from torchart.core.toml_file import TomlFile
from torchart.core.triple import Triple
from torchart.julia_packages.jll_project import MEND, interface_of_jll
from torchart.julia_packages.loader_record import read_record
from torchart.julia_packages.takeover import leftovers_in
from torchart.libraries.nvidia.jlls import RUNTIME_JLL
from torchart.wrapper.interface import artifact_names
from torchart.yggdrasil.facts import RECIPE
from torchart.yggdrasil.losses import EarlierRecipe

_GIVE = "Give the folder of Torch_jll or TorchCAPI_jll, or that of a recipe such as T/Torch."


@dataclass(frozen=True)
class Predecessor:
    """The platforms of a package, and the settings that its users rely on."""

    platforms: list[Triple]
    has_headers: bool = False
    uses_cuda_jlls: bool = False

    @classmethod
    def read(cls, folder: Path) -> "Predecessor":
        found = cls._of_recipe(folder) if (folder / RECIPE).is_file() else cls._of_package(folder)
        if not found.platforms:
            raise InputError(f"torchart can read no platform of libtorch's in {folder}.", _GIVE)
        return found

    @classmethod
    def _of_recipe(cls, folder: Path) -> "Predecessor":
        earlier = EarlierRecipe.read(folder.resolve())
        return cls(earlier.platforms if earlier else [])

    @classmethod
    def _of_package(cls, folder: Path) -> "Predecessor":
        toml, api = ArtifactsToml.read(folder / "Artifacts.toml"), interface_of_jll(folder)
        names = [artifact_names()[api]] if api else artifact_names().values()
        deps = TomlFile.read(folder / "Project.toml", MEND).data.get("deps", {})
        return cls(
            [*dict.fromkeys(entry.triple for name in names for entry in toml.entries(name))],
            bool(read_record(folder).get("headers") or leftovers_in(folder).files),
            RUNTIME_JLL in deps,
        )
