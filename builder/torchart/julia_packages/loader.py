"""The part of a package that chooses, downloads and opens a build.

A JLL is little else, and the standalone package has it as a submodule.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.entry import Entry
from torchart.artifact.manifest import Manifest
from torchart.core.files import read_text
from torchart.core.resources import JULIA, LICENSE, render
from torchart.core.triple import Triple
from torchart.core.urls import local_path, redact
from torchart.host.context import Context
from torchart.host.download import is_dead
from torchart.host.ignoring import LEFT_BY_BUILDS, gitignore_with
from torchart.julia_packages.builds import Builds
from torchart.julia_packages.history import Released
from torchart.julia_packages.jll_project import OLDEST_JULIA
from torchart.julia_packages.loader_record import (
    RECORD,
    describe,
    encode_record,
    operators_in,
    read_record,
)
from torchart.julia_packages.takeover import is_binarybuilders_readme
from torchart.libraries.nvidia.jlls import common_bounds
from torchart.libraries.nvidia.rules import julia_of_jlls
from torchart.libtorch.succession import lacking
from torchart.verifying.entries import CheckedEntry

_CHOOSING_FOR_CPU = ("cpu_only.jl", "builds.jl", "selection.jl")
_CHOOSING_FOR_CUDA = (
    *("cuda_builds.jl", "builds.jl", "selection.jl", "driver.jl"),
    *("cuda_selection.jl", "cuda_report.jl", "cuda_jlls.jl"),
)
_OPENING_WHOLE = ("artifacts.jl", "products.jl", "other_libtorch.jl", "loading.jl")
_OPENING_SPLIT = ("artifacts.jl", "products.jl", "loading_split.jl")
_ALL_SOURCES = {*_CHOOSING_FOR_CPU, *_CHOOSING_FOR_CUDA, *_OPENING_WHOLE, *_OPENING_SPLIT}
# The two READMEs that torchart 0.1.0 wrote with no record in builds.toml.
_UNRECORDED_READMES = (
    "91f2a38d1ec5075083f859e510804a6a3f37d9b3545e65acdd553164ab12f6b6",
    "23453c09a73fd6b5b15f437b86553ddca5af57510adc5961f2f63ce3c5f896ee",
)
_LEFT_BY_JULIA = {"/Manifest.toml": "Manifest.toml", "/override/": "override/lib"}


@dataclass(frozen=True)
class Loader:
    """The loader of the package in `folder`. The preferences of `choosers` choose its build."""

    builds: Builds
    folder: Path
    name: str
    uuid: str
    module: str
    choosers: Sequence[str]

    @cached_property
    def earlier(self) -> dict[str, Any]:
        return read_record(self.folder)

    @cached_property
    def described(self) -> list[dict[str, Any]]:
        return sorted(map(describe, self.builds), key=lambda build: build["triple"])

    @property
    def main(self) -> Manifest:
        return self.builds[0].manifest

    @property
    def is_local(self) -> bool:
        return not self.builds[0].parts[0].entry.downloads

    @property
    def cuda_jlls(self) -> Mapping[str, str]:
        return common_bounds(build.manifest.jlls for build in self.builds)

    @property
    def julia(self) -> str:
        has_jlls = any((build.base or build.manifest).jlls for build in self.builds)
        return julia_of_jlls() if has_jlls else OLDEST_JULIA

    @property
    def has_headers(self) -> bool:
        return all(build.manifest.provenance.options.get("with_headers") for build in self.builds)

    @property
    def has_cuda(self) -> bool:
        return any(build.manifest.variant.cuda for build in self.builds)

    @property
    def choosing(self) -> Sequence[str]:
        return _CHOOSING_FOR_CUDA if self.has_cuda else _CHOOSING_FOR_CPU

    @property
    def sources(self) -> list[str]:
        return [*self.choosing, *(_OPENING_SPLIT if self.main.is_split else _OPENING_WHOLE)]

    @property
    def stale(self) -> list[str]:
        unused = (f"src/{name}" for name in sorted(_ALL_SOURCES - {*self.sources}))
        return [file for file in unused if self.earlier and (self.folder / file).exists()]

    @cached_property
    def lost(self) -> list[Triple]:
        """The platforms that the package was last released with, and that these builds lack."""
        if self.is_local:
            return []
        toml = ArtifactsToml.read(self.folder / "Artifacts.toml")
        released = replace(toml, data=Released(self.folder).toml("Artifacts.toml"))
        had = [entry.triple for entry in released.entries(self.main.name)]
        return lacking(had, [build.parts[0].entry.triple for build in self.builds])

    @property
    def warnings(self) -> list[str]:
        lost = ", ".join(map(str, self.lost))
        warnings = [f"{self.name} no longer has a build for {lost}."] if lost else []
        had = operators_in(self.earlier.get("builds", []))
        if dropped := sorted(had - operators_in(self.described)):
            warnings.append(
                f"{self.name} no longer has the operators of {', '.join(dropped)}. "
                "To keep them, give --operators again, or put it into torchart.yaml."
            )
        return warnings

    def render(self, template: str, **more: object) -> bytes:
        sources = (build.manifest.provenance.source for build in self.builds)
        own = ("name", "uuid", "module", "choosers", "julia", "cuda_jlls", "is_local")
        return render(
            template,
            **{key: getattr(self, key) for key in (*own, "has_cuda", "choosing")},
            sources=[each for each in sources if each.get("sha256")],
            artifact=self.main.name,
            library=f"lib{self.main.api}",
            release=self.main.torch_version,
            is_split=self.main.is_split,
            has_own_sources=self.main.has_own_sources,
            builds=self.described,
            parts=["names.jl", *self.sources],
            **more,
        )

    def files(self, readme: bytes, remembered: Mapping[str, Any]) -> dict[str, bytes]:
        """Return all but Project.toml. builds.toml keeps `remembered` for the next run."""
        record = {"release": self.main.torch_version, "readme": _digest(readme.decode())}
        facts = {"jlls": [*self.cuda_jlls], "bounds": self.cuda_jlls, "headers": self.has_headers}
        more = {key: value for key, value in {**remembered, **facts}.items() if value}
        copied = [*(f"src/{name}" for name in self.sources), ".pkg/select_artifacts.jl"]
        return {
            "Artifacts.toml": self._artifacts_toml(),
            f"src/{self.module}.jl": self.render("julia/jll/package.jl.j2"),
            "src/names.jl": self.render("julia/jll/names.jl.j2"),
            **{file: (JULIA / "TorchJLL" / file).read_bytes() for file in copied},
            **({"README.md": readme} if self._may_replace_readme(record["readme"]) else {}),
            **self._starters(),
            RECORD: encode_record({**record, **more, "builds": self.described}),
        }

    def _starters(self) -> dict[str, bytes]:
        patterns = _LEFT_BY_JULIA | ({} if self.is_local else LEFT_BY_BUILDS)
        files = {
            "LICENSE": None if (self.folder / "LICENSE").exists() else LICENSE.read_bytes(),
            ".gitignore": gitignore_with(patterns, self.folder),
        }
        return {name: content for name, content in files.items() if content}

    def _may_replace_readme(self, new_digest: str) -> bool:
        """A README that someone has written or edited stays."""
        if not (self.folder / "README.md").exists():
            return True
        text = read_text(self.folder / "README.md")
        generated = (new_digest, self.earlier.get("readme"), *_UNRECORDED_READMES)
        return _digest(text) in generated or is_binarybuilders_readme(text)

    def _artifacts_toml(self) -> bytes:
        """Return the file with these builds in place of the earlier ones."""
        entries, main = _entries(self.builds), self.main.name
        wanted = {(entry.name, entry.triple): entry for entry in entries}
        earlier = self.earlier.get("builds", [])
        own = {(row["artifact"], b["triple"]) for b in earlier for row in b["libraries"]}
        toml = ArtifactsToml.read(self.folder / "Artifacts.toml")
        for name in sorted({main, *(name for name, _ in own if name)}):
            for old in toml.entries(name):
                new = wanted.get((name, old.triple))
                is_stale = new is None and (name == main or (name, str(old.triple)) in own)
                # Only an entry with a download can be edited in place.
                if is_stale or (new and not new.downloads and new != old):
                    toml = toml.without_entry(old)
        due = (
            entry for entry in entries if entry.downloads or entry not in toml.entries(entry.name)
        )
        return toml.with_entries(due).encode()


def warn_of_urls(builds: Builds, context: Context) -> None:
    """Say so if others could not download what a package of these builds points at."""
    urls = [download.url for entry in _entries(builds) for download in entry.downloads]
    if any(map(local_path, urls)):
        context.progress.notice(
            "It has file:// URLs, so it works only here. `torchart publish` changes that."
        )
    for url in urls:
        if is_dead(url, context):
            context.progress.warn(
                f"{redact(url)} leads to no file yet. Upload it before you share the package."
            )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _entries(builds: Builds) -> list[Entry]:
    return [_entry_for(part, build.manifest) for build in builds for part in build.parts]


def _entry_for(part: CheckedEntry, manifest: Manifest) -> Entry:
    """Return the entry as the package is to have it."""
    # A file URL may be that of another machine, from which the tarball has been brought.
    downloads = tuple(
        replace(download, url=part.tarball.resolve().as_uri())
        if part.tarball and (path := local_path(download.url)) and not path.is_file()
        else download
        for download in part.entry.downloads
    )
    # Julia 1.6 runs no selector, and at install time downloads only what is not lazy.
    is_for_cpu = not manifest.variant.cuda
    return replace(part.entry, downloads=downloads, lazy=not (is_for_cpu and downloads))
