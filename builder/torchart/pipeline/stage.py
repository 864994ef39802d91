"""Laying out the files of the artifact, and of the artifacts that hold NVIDIA's libraries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from torchart.binary.elf_edit import redirect_needed
from torchart.binary.fatbin.inventory import take_inventory
from torchart.binary.fatbin.prune import NoCodeLeftError, prune
from torchart.binary.library import platform_of, read_linkage
from torchart.core.files import files_below
from torchart.core.resources import render
from torchart.core.variant import CPU, Variant
from torchart.host.context import Context
from torchart.libraries.nvidia.gpu_code import Survey
from torchart.libraries.resolve import Library
from torchart.libtorch.layout import Tree
from torchart.platforms import system_of


@dataclass(frozen=True)
class StagedLibrary:
    """A library at its staged path. `artifact` is None for one that is not shipped."""

    library: Library
    artifact: str | None
    # The loader finds it only beside its users, so it can never move to another artifact.
    is_tied: bool = False


@dataclass(frozen=True)
class Stage:
    """The files of a build's artifacts, laid out on disk.

    `root` has one folder per artifact. `name` is the main one.
    """

    root: Path
    name: str
    context: Context
    bundle_cuda: bool = True
    stripped: bool = False
    # The library that PyTorch's own are to need in place of another.
    redirects: Mapping[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add_libraries(
        self, libraries: Sequence[Library], gpus: Sequence[int] = (), variant: Variant = CPU
    ) -> list[StagedLibrary]:
        tied = _tied(libraries)
        staged = []
        for library in libraries:
            artifact: str | None = self.name
            if library.package and library.name not in tied:
                artifact = (
                    f"{self.name}_{library.package.name}"
                    if self.bundle_cuda and not library.jll
                    else None
                )
            if artifact:
                library = replace(library, path=self._place(library, artifact))
            staged.append(StagedLibrary(library, artifact, library.name in tied))
        self._add_nvidias_licenses(staged)
        if gpus:
            self._prune(
                [item.library for item in staged if not item.library.package], gpus, variant
            )
        return staged

    def add_files(self, files: Mapping[str, Path | bytes], artifact: str | None = None) -> None:
        for name, content in files.items():
            target = self.root / (artifact or self.name) / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content if isinstance(content, bytes) else content.read_bytes())

    def add_licenses(self, files: Mapping[str, Path | bytes], artifact: str | None = None) -> None:
        folder = f"share/licenses/{artifact or self.name}"
        self.add_files({f"{folder}/{name}": text for name, text in files.items()}, artifact)

    def add_installation(self, prefix: Path) -> None:
        """Add what CMake installed beside the wrapper."""
        files = {path.relative_to(prefix).as_posix(): path for path in files_below(prefix)}
        self.add_files({n: path for n, path in files.items() if not n.startswith(("lib/", "bin/"))})

    def add_development_files(self, tree: Tree) -> None:
        self.add_files(tree.development_files())

    def _place(self, library: Library, artifact: str) -> Path:
        system = system_of(platform_of(library.path))
        target = self.root / artifact / system.library_folder / library.name
        target.parent.mkdir(parents=True, exist_ok=True)
        if library.package:
            target.symlink_to(library.path)
            return target
        for alias in library.aliases:
            target.with_name(alias).symlink_to(library.name)
        for change in system.place(library.path, target, self.stripped):
            self.context.progress.notice(f"{library.name} {change}.")
        if self.redirects:
            redirect_needed(target, self.redirects)
        return target

    def _add_nvidias_licenses(self, staged: Iterable[StagedLibrary]) -> None:
        packages = {(item.artifact, p.name): p for item in staged if (p := item.library.package)}
        unlicensed = []
        for (artifact, name), package in packages.items():
            files: Mapping[str, Path | bytes] = package.licenses
            if artifact and not files:
                files = {"NOTICE": render("licenses/NOTICE.nvidia.j2", package=name)}
                unlicensed.append(name)
            if artifact:
                folder = f"{name}/" if artifact == self.name else ""
                self.add_licenses({folder + file: text for file, text in files.items()}, artifact)
        if unlicensed:
            self.warnings.append(
                f"No licence came with NVIDIA's {', '.join(unlicensed)}; a notice stands in. "
                "Before you publish, point --cuda-path at a toolkit or wheels that have it."
            )

    def _prune(self, libraries: Sequence[Library], gpus: Sequence[int], variant: Variant) -> None:
        paths = {library.name: library.path for library in libraries}
        survey = Survey.of(map(take_inventory, paths.values()), variant)
        for inventory in survey.libraries:
            path, draft = paths[inventory.name], self.root / "pruned"
            usable = [gpu for gpu in gpus if inventory.code_used_on(gpu)]
            try:
                pruned = prune(path, draft, gpus, variant.cuda)
            except NoCodeLeftError as error:
                if inventory is survey.leading:
                    raise
                self.warnings.append(f"{error.message} That was so before pruning.")
                if not usable:
                    continue
                pruned = prune(path, draft, usable, variant.cuda)
            draft.replace(path)
            if pruned.kept_in_place and pruned.entries_after < pruned.entries_before:
                self.context.progress.notice(f"{path.name} keeps its size: {pruned.kept_in_place}.")


def _tied(libraries: Sequence[Library]) -> set[str]:
    """Return the libraries that opening early does not serve, and their users.

    Old archives give libraries hashed names, but an open one answers only to its SONAME.
    """
    linkages = {each.name: read_linkage(each.path) for each in libraries if not each.jll}
    tied = {name for name, linkage in linkages.items() if linkage.soname != name}
    tied |= {library.name for library in libraries if library.is_underlinked or library.aliases}
    return tied | {name for name, linkage in linkages.items() if tied & set(linkage.needed)}
