"""One view of the files in a zip, a tarball or a folder."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.archives.tar import read_tar
from torchart.archives.zip import Zip
from torchart.core.files import chunks, require_space
from torchart.core.magic import format_of


@dataclass(frozen=True)
class ListedFile:
    """A file or, with a `link`, a symbolic link. `path` is set if it can be read there."""

    name: str
    link: str | None = None
    path: Path | None = None
    # Only a tarball keeps this.
    mode: int | None = None


def list_files(
    source: Path, scratch: Path, wanted: Callable[[str], object]
) -> Iterator[ListedFile]:
    """List a zip, a tarball or a folder. An archive's `wanted` files go into `scratch`, in turn."""

    def unpacked(name: str, size: int, content: Iterable[bytes]) -> ListedFile:
        path = scratch / name
        require_space(path.parent, size, f"Unpacking {path.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as stream:
            stream.writelines(content)
        return ListedFile(name, path=path)

    if source.is_dir():
        yield from sorted(_in_folder(source), key=lambda file: file.name)
    elif format_of(source) == "zip":
        archive = Zip(source)
        for name, size in archive.sizes.items():
            if name not in archive.links and wanted(name):
                yield unpacked(name, size, archive.read(name))
            else:
                yield ListedFile(name, archive.links.get(name))
    else:
        # Unpacking happens inside this block, which explains a tarball that is damaged.
        with read_tar(source) as members:
            for member in members:
                if member.link is None and wanted(member.name):
                    file = unpacked(member.name, member.size, chunks(member.open()))
                    yield replace(file, mode=member.mode)
                else:
                    yield ListedFile(member.name, member.link)


def _in_folder(folder: Path) -> Iterator[ListedFile]:
    for parent, folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *names)):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                yield ListedFile(name, path.readlink().as_posix())
            elif path.is_file():
                yield ListedFile(name, path=path)
