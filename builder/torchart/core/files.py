"""Hashing files, and writing them so that no reader sees half of one."""

import hashlib
import io
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import webencodings

from torchart.core.errors import MAKE_ROOM, InputError, writing_to
from torchart.core.sizes import megabytes

CHUNK_SIZE = 1 << 20


@dataclass(frozen=True)
class UnpackingFolder:
    """Where an archive is unpacked, and the lock that its users share.

    `checksum_note` remembers the archive's checksum, and goes if the archive proves damaged.
    """

    root: Path
    lock: AbstractContextManager[object]
    checksum_note: Path


def chunks(stream: IO[bytes]) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_SIZE):
        yield chunk


def as_text(content: bytes) -> str:
    """Decode what a person or a program has saved, with any line ends and any byte order mark."""
    return io.StringIO(webencodings.decode(content, "utf-8")[0], newline=None).read()


def read_text(path: Path) -> str:
    return as_text(path.read_bytes())


def expand_home(path: str | Path) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError as error:
        raise InputError(
            f"{path} starts with {Path(path).parts[0]}, but there is no such user's home folder.",
            "Give the whole path, or put ./ before a name that starts with ~.",
        ) from error


def read_range(source: IO[bytes], offset: int, size: int) -> Iterator[bytes]:
    source.seek(offset)
    while size > 0 and (chunk := source.read(min(CHUNK_SIZE, size))):
        size -= len(chunk)
        yield chunk


def read_exactly(stream: IO[bytes], offset: int, size: int) -> bytes:
    if not 0 <= offset <= stream.seek(0, os.SEEK_END) - size:
        raise ValueError("it ends too early")
    stream.seek(offset)
    return stream.read(size)


def copy_range(source: IO[bytes], target: IO[bytes], offset: int, size: int) -> None:
    target.writelines(read_range(source, offset, size))


def stamp_of(path: str | Path) -> list[int] | None:
    """Return what changes whenever a file does, or None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for chunk in chunks(stream):
            digest.update(chunk)
    return digest.hexdigest()


def hidden_sibling(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")


def write_draft(path: Path, content: Iterable[bytes], suffix: str = "new") -> Path:
    """Write what is to replace `path` beside it. The caller holds the lock on `path`."""
    draft = hidden_sibling(path, suffix)
    # One that a killed process left may be a link to a file in use.
    draft.unlink(missing_ok=True)
    try:
        with writing_to(path), draft.open("wb") as stream:
            stream.writelines(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    return draft


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = write_draft(path, [content])
    try:
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def size_below(path: Path) -> int:
    """Return the size of a file or a folder, which another process may be changing."""
    names = [f"{parent}/{name}" for parent, _, files in os.walk(path) for name in files]
    return sum(stamp[0] for stamp in map(stamp_of, [path] if path.is_file() else names) if stamp)


def nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())


def require_writable(path: Path, option: str, is_folder: bool) -> None:
    folder = path if is_folder else path.parent
    nearest = nearest_existing(folder)
    if not nearest.is_dir():
        fault = f"{nearest} is a file, not a folder"
    elif not is_folder and path.is_dir():
        fault = f"{path} is a folder, not a file"
    elif not os.access(nearest, os.W_OK):
        fault = f"{nearest} is read-only"
    elif path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        fault = f"{path} is read-only"
    else:
        return
    raise InputError(f"{fault}.", f"Change that, or choose another {option}.")


def require_space(folder: Path, size: int, purpose: str) -> None:
    free = shutil.disk_usage(nearest_existing(folder)).free
    if free < size:
        raise InputError(
            f"{purpose} needs {megabytes(size)} in {folder}, where {megabytes(free)} are free.",
            MAKE_ROOM,
        )


def require_new(path: Path, content: bytes, force: bool) -> None:
    if path.exists() and not force and path.read_bytes() != content:
        raise InputError(f"{path} exists.", "Replace it with --force.")
