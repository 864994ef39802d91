"""Making a subject of a tarball, a zip, a wheel, a folder or a library, running none of it."""

import json
import os
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from torchart.archives.limits import follow_links
from torchart.archives.tars import read_tar
from torchart.archives.zips import Zip, require_zip
from torchart.artifact.product import BASE_ARTIFACT, MANIFEST
from torchart.audit.subject import Binary, Kind, Subject
from torchart.binary.formats import LIBRARY_NAME, read_linkage
from torchart.errors import InputError
from torchart.files import chunks
from torchart.libtorch.request import parse_version
from torchart.triples import Triple

_LIBRARY_STARTS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_LINKER_SCRIPT = re.compile(rb"\b(INPUT|GROUP) ?\(")
_TRIPLE_IN_NAME = re.compile(r"\w+\.v\d+\.\d+\.\d+\.(.+)\.tar\.\w+")
_LICENSE_OF_PART = re.compile(r"share/licenses/Torch(CAPI)?_\w+/.+")


def open_subject(path: Path, scratch: Path) -> Subject:
    """An archive's libraries are unpacked into `scratch`."""
    if path.is_dir():
        return open_folder(path)
    if not path.is_file():
        raise InputError(
            f"{path} does not exist.", "Give a tarball, a zip, a wheel, a folder or a library."
        )
    with path.open("rb") as stream:
        start = stream.read(4)
    if start.startswith(_LIBRARY_STARTS):
        return _open_library(path)
    subject = _open_zip(path, scratch) if start.startswith(b"PK") else _open_tar(path, scratch)
    _restore_links(subject, scratch)
    if subject.awaited_base and (base := path.parent / subject.awaited_base).is_file():
        subject = subject.with_base(_open_tar(base, scratch / "base"))
    return replace(subject, size=path.stat().st_size, triple=subject.triple or _triple_in(path))


def open_folder(folder: Path) -> Subject:
    files, links = [], {}
    for parent, folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *names)):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                links[name] = path.readlink().as_posix()
            elif path.is_file():
                files.append(name)
    return _subject("folder", folder.resolve().name, folder, sorted(files), links)


def _open_zip(path: Path, scratch: Path) -> Subject:
    require_zip(path)
    archive = Zip(path)
    files = [name for name in archive.members if name not in archive.links]
    for name in filter(_is_read, files):
        _write(scratch / name, archive.read(name))
    kind: Kind = "wheel" if any(name.endswith(".dist-info/WHEEL") for name in files) else "zip"
    return _subject(kind, path.name, scratch, files, archive.links)


def _open_tar(path: Path, scratch: Path) -> Subject:
    files, links = [], {}
    with read_tar(path) as members:
        for member in members:
            if member.link is not None:
                links[member.name] = member.link
                continue
            files.append(member.name)
            if _is_read(member.name):
                _write(scratch / member.name, chunks(member.open()))
    return _subject("tarball", path.name, scratch, files, links)


def _open_library(path: Path) -> Subject:
    """With the libraries that it needs, as far as they lie beside it or on its run path."""
    found = {path.name: path.absolute()}
    waiting = [path.name]
    for user in waiting:
        with suppress(InputError):
            linkage, here = read_linkage(found[user]), posixpath.dirname(user) or "."
            folders = [f.replace("$ORIGIN", here) for f in linkage.run_path if "$ORIGIN" in f]
            for needed in linkage.needed:
                names = (posixpath.normpath(f"{folder}/{needed}") for folder in (*folders, here))
                name = next((name for name in names if (path.parent / name).is_file()), None)
                if name and name not in found:
                    found[name] = path.absolute().parent / name
                    waiting.append(name)
    binaries, unreadable = _read_all(found)
    return Subject("library", path.name, binaries, unreadable=unreadable)


def _subject(
    kind: Kind, name: str, root: Path, files: Sequence[str], links: Mapping[str, str]
) -> Subject:
    libraries = {file: root / file for file in files if LIBRARY_NAME.fullmatch(file)}
    binaries, unreadable = _read_all(libraries)
    subject = Subject(kind, name, binaries, files, links, unreadable)
    if MANIFEST not in files:
        return replace(subject, is_part=any(map(_LICENSE_OF_PART.fullmatch, files)))
    try:
        manifest = json.loads((root / MANIFEST).read_bytes())
        others = (row for row in manifest["libraries"] if row["artifact"] != manifest["name"])
        triple, elsewhere = Triple.parse(manifest["triple"]), [row["name"] for row in others]
        if base := manifest.get("base"):
            elsewhere += base["libraries"]
            release = parse_version(manifest["torch_version"])
            subject = replace(subject, awaited_base=f"{BASE_ARTIFACT}.v{release}.{triple}.tar.gz")
        return replace(
            subject,
            triple=triple,
            elsewhere=frozenset(elsewhere),
            has_own_sources=manifest.get("wrapper") == "custom",
        )
    except (ValueError, KeyError, TypeError, AttributeError, InputError):
        return replace(subject, unreadable={**subject.unreadable, MANIFEST: "it is damaged"})


def _read_all(libraries: Mapping[str, Path]) -> tuple[list[Binary], dict[str, str]]:
    binaries, unreadable = [], {}
    for name, path in libraries.items():
        try:
            binaries.append(Binary(name, path))
        except InputError as error:
            with path.open("rb") as stream:
                if not _LINKER_SCRIPT.search(stream.read(1024)):
                    unreadable[name] = error.message.replace(str(path), "it").rstrip(".")
    return binaries, unreadable


def _is_read(name: str) -> bool:
    return name == MANIFEST or LIBRARY_NAME.fullmatch(name) is not None


def _write(path: Path, content: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        stream.writelines(content)


def _restore_links(subject: Subject, scratch: Path) -> None:
    """For a load test. As hard links, which can lead nowhere else."""
    paths = {binary.name: binary.path for binary in subject.binaries}
    for name in subject.links:
        if target := paths.get(follow_links(name, subject.links) or ""):
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                (scratch / name).hardlink_to(target)


def _triple_in(path: Path) -> Triple | None:
    """The platform that a tarball's name promises."""
    match = _TRIPLE_IN_NAME.fullmatch(path.name)
    with suppress(InputError):
        return Triple.parse(match[1]) if match else None
    return None
