"""One platform of a Yggdrasil recipe: its source, and where each of its libraries comes from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from torchart.binary.elf import read_linkage
from torchart.binary.graph import is_left_to_host, is_system_library
from torchart.core.errors import InputError
from torchart.core.resources import load_yaml
from torchart.core.triple import Triple
from torchart.core.urls import redact
from torchart.libraries.nvidia import is_driver, is_nvidias
from torchart.libtorch.fetch import Source
from torchart.pipeline.plan import BuildPlan

_BROUGHT_BY_HELPER = "CUDA_Runtime_jll"


@dataclass(frozen=True)
class RecipeBuild:
    """One platform of a recipe. `gaps` says, plainly, what Yggdrasil lacks for it."""

    triple: Triple
    url: str
    sha256: str
    folder: str
    libraries: list[str]
    jlls: list[str]
    from_jlls: list[str]
    gaps: list[str]
    source_size: int
    libraries_size: int

    @property
    def is_archive(self) -> bool:
        """Whether BinaryBuilder unpacks the source itself, going by the URL's very end."""
        return self.url.endswith(".zip")


@cache
def yggdrasil() -> Any:
    return load_yaml(Path(__file__).with_name("yggdrasil.yaml"))


def recipe_build(project: BuildPlan, source_url: str | None) -> RecipeBuild:
    libtorch, source = project.libtorch, project.libtorch.source
    if libtorch.variant.cuda and libtorch.variant.tag not in yggdrasil()["toolkits"]:
        raise InputError(
            f"Yggdrasil has no CUDA {libtorch.variant.tag} toolkit to build {libtorch} with.",
            f"Choose a variant for one of {', '.join(yggdrasil()['toolkits'])}.",
        )
    if source.sha256 is None:
        raise InputError(
            f"{source.path} is a folder, which no recipe can fetch.", "Give a zip or a wheel."
        )
    in_archive = project.finder.in_archive()
    shipped = {name: path for name, path in in_archive.items() if _jll_of(name) is None}
    needed = {name for path in shipped.values() for name in read_linkage(path).needed}
    wanted = sorted(name for name in needed | in_archive.keys() if name not in shipped)
    return RecipeBuild(
        triple=project.triple,
        url=_public_url(source, source_url),
        sha256=source.sha256,
        folder=libtorch.tree.top.rstrip("/") or ".",
        libraries=[libtorch.tree.relative(path) for path in shipped.values()],
        jlls=sorted({jll for jll in map(_jll_of, wanted) if jll} - {_BROUGHT_BY_HELPER}),
        from_jlls=[name for name in wanted if _jll_of(name)],
        gaps=_gaps(str(libtorch.variant), shipped, wanted),
        source_size=source.path.stat().st_size,
        libraries_size=sum(path.stat().st_size for path in shipped.values()),
    )


def _jll_of(name: str) -> str | None:
    jlls: dict[str, str] = yggdrasil()["jlls"]
    return next((jll for jll, names in jlls.items() if re.fullmatch(names, name)), None)


def _gaps(variant: str, shipped: Mapping[str, Path], wanted: list[str]) -> list[str]:
    provided = (is_system_library, is_left_to_host, is_driver, _jll_of)
    gaps = []
    if absent := [name for name in wanted if not any(has(name) for has in provided)]:
        gaps.append(
            f"The {variant} build will not load: it needs {', '.join(absent)}, "
            "which its archive lacks and for which Yggdrasil has no JLL."
        )
    if bundled := [name for name in shipped if is_nvidias(name)]:
        gaps.append(
            f"The {variant} build ships NVIDIA's {', '.join(bundled)} from its archive, "
            "as no JLL has a library of that name. Check NVIDIA's licences."
        )
    # Each goes into a comment of one line, whatever a file is called.
    return [" ".join(gap.split()) for gap in gaps]


def _public_url(source: Source, given: str | None) -> str:
    if given is None:
        if source.official_url:
            return source.official_url
        origin = source.url or ("pip" if source.kind == "wheel" else source.path)
        raise InputError(
            f"{source.path.name} came from {origin}, not from PyTorch's site, "
            "so there is no URL known to have this checksum.",
            "Give one that serves this very file with --source-url.",
        )
    parts = urlsplit(given)
    if parts.scheme not in ("http", "https") or not parts.netloc or "@" in parts.netloc:
        raise InputError(f"--source-url {redact(given)} is not a public URL.", "Give an https one.")
    return given + quote(source.path.name) if given.endswith("/") else given
