"""Putting a tarball and its Artifacts.toml entry in place together, or not at all."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from torchart.context import Context
from torchart.errors import InputError
from torchart.files import hidden_sibling, write_draft
from torchart.julia.artifacts_toml import ArtifactsToml
from torchart.julia.entries import Download, Entry
from torchart.julia.tarball import Tarball
from torchart.progress import Progress
from torchart.triples import Triple


@dataclass(frozen=True)
class Destination:
    out: Path
    artifacts_toml: Path
    url_base: str | None = None

    def url_of(self, file_name: str) -> str:
        return f"{self.url_base or self.out.resolve().as_uri()}/{quote(file_name, safe='+')}"

    def check(self, name: str) -> None:
        """Find out now what would stop the binding after a long build."""
        _require_writable(self.out, "--out", is_folder=True)
        _require_writable(self.artifacts_toml.resolve(), "--artifacts-toml", is_folder=False)
        ArtifactsToml.read(self.artifacts_toml).entries(name)


def bind(
    name: str, triple: Triple, tarball: Tarball, destination: Destination, context: Context
) -> Entry:
    """Move the tarball into the output folder and bind it."""
    # Through a link, to the file that it points at.
    toml_path = destination.artifacts_toml.resolve()
    final = destination.out / tarball.path.name
    download = Download(destination.url_of(final.name), tarball.sha256)
    entry = Entry(name, triple, tarball.tree_hash, (download,))
    for folder in (destination.out, toml_path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(hidden_sibling(toml_path, "lock")),
        context.cache.lock(f"bind {final.resolve()}"),
        ExitStack() as clean_up,
    ):
        current = ArtifactsToml.read(toml_path)
        new_tarball = hidden_sibling(final, "new")
        clean_up.callback(new_tarball.unlink, missing_ok=True)
        new_toml = write_draft(toml_path, current.with_entry(entry))
        clean_up.callback(new_toml.unlink, missing_ok=True)
        shutil.move(tarball.path, new_tarball)
        with _signals_deferred():
            _swap(new_tarball, final, new_toml, toml_path)
    _warn_of_untagged_twin(current, entry, context.progress)
    return entry


def _swap(new_tarball: Path, tarball: Path, new_toml: Path, toml: Path) -> None:
    old_tarball = hidden_sibling(tarball, "old")
    had_tarball = tarball.exists()
    old_tarball.unlink(missing_ok=True)
    if had_tarball:
        try:
            old_tarball.hardlink_to(tarball)
        except OSError:
            tarball.replace(old_tarball)
    try:
        new_tarball.replace(tarball)
        new_toml.replace(toml)
    except OSError:
        if had_tarball:
            old_tarball.replace(tarball)
        else:
            tarball.unlink(missing_ok=True)
        raise
    finally:
        old_tarball.unlink(missing_ok=True)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda arrived, _frame: received.append(arrived))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


def _require_writable(path: Path, option: str, is_folder: bool) -> None:
    folder = path if is_folder else path.parent
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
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


def _warn_of_untagged_twin(toml: ArtifactsToml, entry: Entry, progress: Progress) -> None:
    untagged = entry.triple.with_tags(cuda=None)
    if untagged != entry.triple and any(e.triple == untagged for e in toml.entries(entry.name)):
        progress.warn(
            f"{toml.path} also has a {entry.name} entry for {untagged} with no cuda tag, "
            "which Julia prefers to the new one. Remove it unless you want that."
        )
