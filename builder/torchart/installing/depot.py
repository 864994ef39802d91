"""Unpacking artifacts into Julia's depot, as Pkg lays them out but several times as fast."""

import stat
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from torchart.archives.tar import read_tar
from torchart.artifact.tarball import Tarball
from torchart.artifact.tree_hash import Mode, TreeHash
from torchart.core.errors import InputError
from torchart.core.files import chunks

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_EXECUTABLE = stat.S_IXUSR | stat.S_IXGRP | stat.S_IXOTH


@contextmanager
def unpacking(tarballs: Mapping[Path, Tarball]) -> Iterator[None]:
    """Unpack each tarball into its folder, beside the block. A folder appears only when whole."""
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        work = [pool.submit(_unpack, each, folder, stop) for folder, each in tarballs.items()]
        try:
            yield
            for each in work:
                each.result()
        finally:
            stop.set()


def _unpack(tarball: Tarball, folder: Path, stop: Event) -> None:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, folder.name)
            if _write_files(tarball.path, draft, stop) != tarball.tree_hash:
                raise InputError(
                    f"{tarball.path} does not have the files that it was built with.",
                    "Delete it, and run this command again.",
                )
            draft.rename(folder)
    except OSError as error:
        # Another process may have been quicker.
        if not folder.is_dir():
            raise InputError(
                f"{tarball.path.name} cannot be unpacked into {folder.parent}: {error.strerror}.",
                "Check the room and the permissions of Julia's depot. The project is as it was.",
            ) from error


def _write_files(tarball: Path, root: Path, stop: Event) -> str:
    """Return the tree hash of what was written."""
    tree, links = TreeHash(), {}
    with read_tar(tarball) as members:
        for member in members:
            path = root / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            if member.link is not None:
                tree.add_link(member.name, member.link)
                links[path] = member.link
                continue
            mode = Mode.of_file(member.mode)
            tree.add_file(
                member.name, mode, member.size, _written(chunks(member.open()), path, stop)
            )
            permissions = path.stat().st_mode & ~_WRITABLE
            path.chmod(permissions | _EXECUTABLE if mode is Mode.EXECUTABLE else permissions)
    # Last, so that nothing is written through one.
    for path, target in links.items():
        path.symlink_to(target)
    return tree.hexdigest()


def _written(content: Iterable[bytes], path: Path, stop: Event) -> Iterator[bytes]:
    with path.open("wb") as stream:
        for chunk in content:
            if stop.is_set():
                raise CancelledError
            stream.write(chunk)
            yield chunk
