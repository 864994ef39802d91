"""Making a subject of a tarball, a zip, a wheel, a folder or a library, running none of it."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from torchart.archives.limits import follow_links
from torchart.archives.listing import list_files
from torchart.artifact.entry import ENDINGS, tarball_stem
from torchart.artifact.manifest import BASE_ARTIFACT, MANIFEST, Manifest
from torchart.auditing.loader import shortest_step
from torchart.auditing.subject import Binary, Kind, Subject
from torchart.auditing.wheels import METADATA, requirements_in
from torchart.binary.graph import walk
from torchart.binary.library import LIBRARY_NAME, read_linkage
from torchart.binary.linkage import Linkage
from torchart.binary.universal import Slicer
from torchart.core.errors import InputError
from torchart.core.magic import format_of
from torchart.core.triple import Triple
from torchart.libraries.nvidia.rules import whole_of

_LINKER_SCRIPT = re.compile(rb"\b(INPUT|GROUP) ?\(")
_TRIPLE_IN_NAME = re.compile(r"\w+\.v\d+\.\d+\.\d+\.(.+)\.tar\.\w+")
_LICENSE_OF_PART = re.compile(r"share/licenses/Torch(CAPI)?_\w+/.+")


def open_subject(path: Path, scratch: Path, triple: Triple | None = None) -> Subject:
    """Open a tarball, a zip, a wheel, a folder or a library for an audit.

    An archive's libraries are unpacked into `scratch`. `triple` overrides what the subject claims.
    """
    if not path.is_dir() and not path.is_file():
        raise InputError(
            f"{path} does not exist.", "Give a tarball, a zip, a wheel, a folder or a library."
        )
    promised = triple or _triple_in(path)
    slicer = Slicer(
        scratch.with_name(f"{scratch.name}-slices"), promised.arch if promised else None
    )
    if path.is_dir():
        subject = _open_files(path, path, slicer)
    elif format_of(path) in ("elf", "pe", "macho", "universal"):
        subject = _open_library(path, slicer)
    else:
        subject = _open_archive(path, scratch, slicer)
    return replace(subject, triple=triple or subject.triple or promised)


def open_folder(folder: Path) -> Subject:
    """Open what torchart has staged, which has no universal library."""
    return _open_files(folder, folder, Slicer(folder))


def _open_archive(path: Path, scratch: Path, slicer: Slicer) -> Subject:
    subject = _open_files(path, scratch, slicer)
    _restore_links(subject, scratch)
    bases = (path.parent / f"{subject.awaited_base}{ending}" for ending in ENDINGS.values())
    if subject.awaited_base and (base := next(filter(Path.is_file, bases), None)):
        subject = subject.with_base(_open_files(base, scratch / "base", slicer))
    return replace(subject, size=path.stat().st_size)


def _open_files(source: Path, root: Path, slicer: Slicer) -> Subject:
    listed = list(list_files(source, root, _is_read))
    files = [file.name for file in listed if file.link is None]
    links = {file.name: file.link for file in listed if file.link is not None}
    if source.is_dir():
        return _subject("folder", source.resolve().name, root, files, links, slicer)
    kind: Kind = "tarball"
    if format_of(source) == "zip":
        kind = "wheel" if any(name.endswith(".dist-info/WHEEL") for name in files) else "zip"
    metadata = (root / name for name in files if METADATA.fullmatch(name))
    required = frozenset[str]().union(*map(requirements_in, metadata))
    plain = (file.name for file in listed if file.mode is not None and not file.mode & 0o100)
    subject = _subject(kind, source.name, root, files, links, slicer)
    return replace(subject, requirements=required, unexecutable=frozenset(plain))


def _open_library(path: Path, slicer: Slicer) -> Subject:
    """Open a library with those that it needs, as far as they lie beside it or on its run path."""

    def linkage(name: str) -> Linkage:
        try:
            return read_linkage(slicer.thin(path.parent / name))
        except InputError:
            return Linkage(None, ())

    def find(needed: str, user: str | None) -> str | None:
        if user is None:
            return needed
        here = posixpath.dirname(user) or "."
        run_path = (each for each in linkage(user).run_path if each.startswith("$ORIGIN"))
        steps = [shortest_step(path.parent / here, each) for each in run_path]
        names = (posixpath.normpath(f"{here}/{step}/{needed}") for step in (*steps, "."))
        return next((name for name in names if (path.parent / name).is_file()), None)

    def parts_beside(needed: str, name: str) -> list[str]:
        beside = sorted(each.name for each in (path.parent / name).parent.glob("lib*.so*"))
        return [each for each in beside if whole_of(each, [needed])]

    graph = walk([path.name], find, lambda name: linkage(name).needed, parts_beside)
    names = [graph.libraries[needed] for needed in graph.chains if needed in graph.libraries]
    binaries, unreadable = _read_all(
        {name: path.absolute().parent / name for name in names}, slicer
    )
    return Subject("library", path.name, binaries, unreadable=unreadable)


def _subject(
    kind: Kind,
    name: str,
    root: Path,
    files: Sequence[str],
    links: Mapping[str, str],
    slicer: Slicer,
) -> Subject:
    libraries = {file: root / file for file in files if LIBRARY_NAME.fullmatch(file)}
    binaries, unreadable = _read_all(libraries, slicer)
    subject = Subject(kind, name, binaries, files, links, unreadable)
    if MANIFEST not in files:
        return replace(subject, is_part=any(map(_LICENSE_OF_PART.fullmatch, files)))
    try:
        manifest = Manifest.parse((root / MANIFEST).read_bytes())
    except InputError:
        return replace(subject, unreadable={**subject.unreadable, MANIFEST: "it is damaged"})
    others = (library.name for library in manifest.libraries if library.artifact != manifest.name)
    base = tarball_stem(BASE_ARTIFACT, manifest.torch_version, manifest.triple)
    return replace(
        subject,
        triple=manifest.triple,
        elsewhere=frozenset((*others, *(manifest.base_libraries or ()))),
        has_own_sources=manifest.has_own_sources,
        operators=tuple(each.name for each in manifest.operators),
        awaited_base=base if manifest.is_split else None,
    )


def _read_all(libraries: Mapping[str, Path], slicer: Slicer) -> tuple[list[Binary], dict[str, str]]:
    binaries, unreadable = list[Binary](), {}
    # Universal ones come last, so that the others can tell which processor is meant.
    for name, path in sorted(libraries.items(), key=lambda item: format_of(item[1]) == "universal"):
        if binaries and not slicer.arch:
            slicer = replace(slicer, arch=binaries[0].platform.arch)
        image = path
        try:
            image = slicer.thin(path)
            binaries.append(Binary(name, path, image))
        except InputError as error:
            with path.open("rb") as stream:
                if not _LINKER_SCRIPT.search(stream.read(1024)):
                    unreadable[name] = error.message.replace(str(image), "it").rstrip(".")
    return binaries, unreadable


def _is_read(name: str) -> bool:
    return bool(name == MANIFEST or LIBRARY_NAME.fullmatch(name) or METADATA.fullmatch(name))


def _restore_links(subject: Subject, scratch: Path) -> None:
    """Restore an archive's links for a load test, as hard links, which can lead nowhere else."""
    paths = {binary.name: binary.path for binary in subject.binaries}
    for name in subject.links:
        if target := paths.get(follow_links(name, subject.links) or ""):
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                (scratch / name).hardlink_to(target)


def _triple_in(path: Path) -> Triple | None:
    """Return the platform that a tarball's name promises."""
    match = _TRIPLE_IN_NAME.fullmatch(path.name)
    with suppress(InputError):
        return Triple.parse(match[1]) if match else None
    return None
