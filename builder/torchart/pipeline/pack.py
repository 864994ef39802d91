"""Turning staged artifacts into tarballs, split by file so that none reaches the size limit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from torchart.artifact.manifest import MANIFEST, Manifest, ManifestLibrary
from torchart.artifact.tarball import (
    GZIP,
    Compression,
    Piece,
    Tarball,
    adopt,
    blob_of,
    compress,
    join,
)
from torchart.binary.fatbin.inventory import take_inventory
from torchart.binary.min_versions import version_floors
from torchart.core.errors import InputError
from torchart.core.files import files_below
from torchart.core.sizes import megabytes
from torchart.libraries.nvidia.gpu_code import Survey
from torchart.pipeline.inputs import digest, own_digest
from torchart.pipeline.parts import keep_part, restore_part
from torchart.pipeline.result import BuildResult, LibraryUsage
from torchart.pipeline.stage import Stage, StagedLibrary

# The manifest is written last, as it names the other artifacts' hashes.
_ROOM_FOR_MANIFEST = 1 << 13
_SMALLEST_KEPT = 8 << 20


@dataclass
class _Bin:
    pieces: list[Piece] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)


class Packer:
    """Packs a stage into tarballs. `file_name` has a {} for the artifact's name."""

    def __init__(
        self,
        stage: Stage,
        folder: Path,
        file_name: str,
        limit: int,
        compression: Compression = GZIP,
    ) -> None:
        self._stage, self._folder, self._file_name, self._limit = stage, folder, file_name, limit
        self._bins: dict[str, _Bin] = {}
        self._libraries: dict[str, Piece] = {}
        self._pieces_made, self._compression = 0, compression
        self._end_size = len(compression.end_of_archive)

    def compress_libraries(self, staged: Sequence[StagedLibrary], busy_cores: int = 0) -> None:
        """Compress the libraries.

        That is most of the work, and can be done while the wrapper compiles.
        """
        for library in (item.library for item in staged if item.artifact):
            name = f"{library.path.parent.name}/{library.name}"
            if library.name not in self._libraries:
                self._libraries[library.name] = (
                    adopt(name, library.path, library.deflated)
                    if library.deflated and self._compression.name == "gzip"
                    else self._compress_once(name, library.path, busy_cores)
                )

    def pack(
        self,
        staged: Sequence[StagedLibrary],
        from_host: Sequence[str],
        manifest: Manifest,
        operators: Sequence[Path] = (),
    ) -> BuildResult:
        """Write the tarballs, and add their contents to the manifest."""
        with_gpu_code = staged if manifest.variant.cuda else []
        survey = Survey.of(
            (take_inventory(item.library.path) for item in with_gpu_code), manifest.variant
        )
        placed = self.distribute(staged)
        companions = self.join_companions()
        manifest = replace(
            manifest,
            libraries=tuple(map(_listed, placed)),
            host_libraries=(
                *from_host,
                *(item.library.name for item in placed if not (item.artifact or item.library.jll)),
            ),
            artifacts={name: tarball.tree_hash for name, tarball in companions.items()},
            floors=version_floors([*(e.library.path for e in placed if e.artifact), *operators]),
            gpu_architectures=tuple(map(str, survey.built_for.codes)),
        )
        (self._folder / "manifest").write_bytes(manifest.encode())
        main = self.join_main({MANIFEST: self._folder / "manifest"})
        own = {item.library.name for item in placed if not item.library.package}
        return BuildResult(
            tarballs={self._stage.name: main, **companions},
            manifest=manifest,
            libraries=[self._usage(item) for item in placed],
            gpu_code={str(code): size for code, size in survey.sizes.items()},
            savings=survey.savings(prunable=own),
        )

    def distribute(self, staged: Sequence[StagedLibrary]) -> list[StagedLibrary]:
        """Compress everything. Returns the libraries with the artifacts that they end up in."""
        self.compress_libraries(staged)
        homes: dict[str, str] = {}
        for artifact in dict.fromkeys(
            [self._stage.name, *filter(None, (s.artifact for s in staged))]
        ):
            homes |= self._fill(artifact, [item for item in staged if item.artifact == artifact])
        return [replace(item, artifact=homes.get(item.library.name)) for item in staged]

    def join_companions(self) -> dict[str, Tarball]:
        return {name: self._join(name) for name in self._bins if name != self._stage.name}

    def join_main(self, last_files: dict[str, Path]) -> Tarball:
        self._bins[self._stage.name].pieces.append(self._compress(last_files))
        return self._join(self._stage.name)

    def _fill(self, artifact: str, libraries: Sequence[StagedLibrary]) -> dict[str, str]:
        root = self._stage.root / artifact
        others = {path.relative_to(root).as_posix(): path for path in files_below(root)}
        for item in libraries:
            del others[item.library.path.relative_to(root).as_posix()]
        self._bins[artifact] = _Bin([self._compress(others)])
        parts = [artifact]
        homes: dict[str, str] = {}
        # The wrapper is last in load order, and has to be in the main artifact.
        *others_in_order, last = libraries
        for item in (last, *sorted(others_in_order, key=lambda item: not item.is_tied)):
            name, piece = item.library.name, self._libraries[item.library.name]
            home = next((part for part in parts if self._fits(part, piece)), None)
            if home is None:
                home = f"{artifact}_{len(parts) + 1}"
                parts.append(home)
                self._bins[home] = _Bin([self._licenses(artifact, home, others)])
            must_stay = item.is_tied or (artifact == self._stage.name and not homes)
            if not self._fits(home, piece) or (must_stay and home != artifact):
                raise self._too_large(item, piece, must_stay)
            self._bins[home].pieces.append(piece)
            homes[name] = home
        return homes

    def _fits(self, artifact: str, piece: Piece) -> bool:
        reserved = _ROOM_FOR_MANIFEST if artifact == self._stage.name else 0
        return self._bins[artifact].size + piece.size + reserved + self._end_size < self._limit

    def _licenses(self, artifact: str, part: str, files: dict[str, Path]) -> Piece:
        folder = f"share/licenses/{artifact}/"
        return self._compress(
            {
                name.replace(folder, f"share/licenses/{part}/", 1): path
                for name, path in files.items()
                if name.startswith(folder)
            }
        )

    def _compress(self, files: dict[str, Path], busy_cores: int = 0) -> Piece:
        return compress(files, self._next_piece(), self._jobs(busy_cores), self._compression)

    def _compress_once(self, name: str, path: Path, busy_cores: int) -> Piece:
        """Compress a library, unless an earlier build has compressed the very same."""
        if path.stat().st_size < _SMALLEST_KEPT:
            return self._compress({name: path}, busy_cores)
        cache, blob = self._stage.context.cache, blob_of(name, path)
        key, target = digest([blob, self._compression, own_digest()]), self._next_piece()
        if restore_part(cache, key, target) is None:
            compress({name: path}, target, self._jobs(busy_cores), self._compression)
            keep_part(cache, key, target, {})
        return Piece((target,), target.stat().st_size, (blob,))

    def _next_piece(self) -> Path:
        self._pieces_made += 1
        return self._folder / f"piece-{self._pieces_made}"

    def _jobs(self, busy_cores: int) -> int:
        # xz takes far longer than the compiler, so it does not wait for that one's core.
        spared = 0 if self._compression.name == "xz" else busy_cores
        return max(self._stage.context.jobs - spared, 1)

    def _join(self, artifact: str) -> Tarball:
        pieces = self._bins[artifact].pieces
        tarball = join(pieces, self._folder / self._file_name.format(artifact), self._compression)
        for piece in pieces:
            piece.discard()
        return tarball

    def _usage(self, item: StagedLibrary) -> LibraryUsage:
        library, piece = item.library, self._libraries.get(item.library.name)
        return LibraryUsage(
            name=library.name,
            size=library.path.stat().st_size,
            compressed_size=piece.size if piece else None,
            where=library.where,
            path=None if item.artifact else str(library.path),
            is_nvidias=library.package is not None,
        )

    def _too_large(self, item: StagedLibrary, piece: Piece, must_stay: bool) -> InputError:
        remedy = "Keep fewer GPU architectures with --cuda-arch, or raise --max-asset-size."
        if item.library.package:
            remedy = "It may not be pruned: use --cuda-libs system, or raise --max-asset-size."
        return InputError(
            f"{item.library.name} is {megabytes(piece.size)} when compressed"
            f"{' and cannot leave the main artifact' if must_stay else ''}, "
            f"but a tarball has to stay under {megabytes(self._limit)}.",
            remedy,
        )


def _listed(item: StagedLibrary) -> ManifestLibrary:
    origin = item.library.origin if item.artifact else None
    return ManifestLibrary(
        item.library.name, item.artifact, origin, item.library.can_open_alone, item.library.jll
    )
