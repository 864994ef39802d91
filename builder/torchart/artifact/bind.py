"""Putting a tarball and its Artifacts.toml entry in place together, or not at all.

Two files cannot be renamed at once. So the entries first move to copies of the new tarballs under
interim names, then the tarballs are replaced, and then the entries move back.
"""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.entry import Download, Entry
from torchart.artifact.tarball import Tarball
from torchart.core.changes import Step, change_in_steps, recover
from torchart.core.errors import InputError
from torchart.core.files import hidden_sibling, require_writable, write_atomically
from torchart.core.triple import Triple
from torchart.core.urls import is_remote
from torchart.host.context import Context
from torchart.host.progress import Progress


@dataclass(frozen=True)
class Destination:
    out: Path
    artifacts_toml: Path
    url_base: str | None = None

    def url_of(self, file_name: str) -> str:
        return f"{self.url_base or self.out.resolve().as_uri()}/{quote(file_name, safe='+')}"

    def check(self, name: str) -> None:
        """Find out now what would stop the binding after a long build."""
        require_writable(self.out, "--out", is_folder=True)
        require_writable(self.artifacts_toml.resolve(), "--artifacts-toml", is_folder=False)
        ArtifactsToml.read(self.artifacts_toml).entries(name)


def bind(
    tarballs: Mapping[str, Tarball], triple: Triple, destination: Destination, context: Context
) -> list[Entry]:
    """Copy each tarball into the output folder, and bind it under its name."""
    # Through a link, to the file that it points at.
    toml_path, out = destination.artifacts_toml.resolve(), destination.out

    def entry(name: str, file_name: str) -> Entry:
        download = Download(destination.url_of(file_name), tarballs[name].sha256)
        return Entry(name, triple, tarballs[name].tree_hash, (download,))

    for folder in (out, toml_path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    with FileLock(hidden_sibling(toml_path, "lock")), context.cache.lock(f"bind {out.resolve()}"):
        before = ArtifactsToml.read(toml_path)
        entries = [entry(name, tarball.path.name) for name, tarball in tarballs.items()]
        if destination.url_base is None:
            entries = [_as_published(each, before) for each in entries]
        after = before.with_entries(entries)
        finals = {name: out / tarball.path.name for name, tarball in tarballs.items()}
        changed = [
            name
            for name, final in finals.items()
            if not final.is_file() or context.cache.checksum(final) != tarballs[name].sha256
        ]
        interims = {
            name: out / _interim_name(finals[name].name, tarballs[name].sha256[:12])
            for name in changed
            if finals[name].exists()
        }
        between = after.with_entries(entry(name, path.name) for name, path in interims.items())
        steps: list[Step] = [
            *((interims.get(name, finals[name]), tarballs[name].path) for name in changed),
            *([(toml_path, between.encode())] if interims else []),
            *((finals[name], tarballs[name].path) for name in interims),
            (toml_path, after.encode()),
        ]
        change_in_steps(steps)
        _remove_leftovers(list(finals.values()))
        for name in changed:
            context.cache.remember_checksum(finals[name], tarballs[name].sha256)
    _warn_of_company(after, entries, context.progress)
    return entries


def _interim_name(file_name: str, mark: str) -> str:
    stem, tar, ending = file_name.rpartition(".tar.")
    return f"{stem}.interim-{mark}{tar}{ending}"


def _remove_leftovers(tarballs: Sequence[Path]) -> None:
    """Remove interim files and drafts, a killed process's too, once no entry names them."""
    for tarball in tarballs:
        pattern = _interim_name(glob.escape(tarball.name), "*")
        for leftover in (*tarball.parent.glob(pattern), *tarball.parent.glob(f".{pattern}.*")):
            leftover.unlink()
    recover(tarballs)


def rebind(
    entries: Sequence[Entry], path: Path, progress: Progress, only_new_urls: bool = False
) -> None:
    """Bind entries whose tarballs are where they should be."""
    path = path.resolve()
    require_writable(path, "--artifacts-toml", is_folder=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(hidden_sibling(path, "lock")):
        toml = ArtifactsToml.read(path)
        names = {entry.name for entry in entries}
        bound = {(e.name, e.triple, e.tree_hash) for name in names for e in toml.entries(name)}
        if only_new_urls and not bound >= {(e.name, e.triple, e.tree_hash) for e in entries}:
            raise InputError(f"{path} has changed meanwhile.", "Run the command again.")
        toml = toml.with_entries(entries)
        write_atomically(path, toml.encode())
    _warn_of_company(toml, entries, progress)


def _as_published(entry: Entry, toml: ArtifactsToml) -> Entry:
    """Return the entry with the public URL that this very tarball has been given, if any."""
    for bound in toml.entries(entry.name):
        if (bound.triple, bound.tree_hash) == (entry.triple, entry.tree_hash):
            for download in bound.downloads[:1]:
                if download.sha256 == entry.downloads[0].sha256 and is_remote(download.url):
                    return replace(entry, downloads=(download,))
    return entry


def _warn_of_company(toml: ArtifactsToml, entries: Sequence[Entry], progress: Progress) -> None:
    entry = entries[0]
    # The two interfaces share one libtorch in a process, so they have to be of one release too.
    names = [name for name in ("Torch", "TorchCAPI") if isinstance(toml.data.get(name), list)]
    releases = {other.release for name in names for other in toml.entries(name)}
    releases -= {None, entry.release}
    if releases and entry.release:
        progress.warn(
            f"{toml.path} now mixes libtorch {entry.release} with "
            f"{', '.join(sorted(map(str, releases)))}. Build the other entries again."
        )
    untagged = entry.triple.with_tags(cuda=None)
    if untagged != entry.triple and any(e.triple == untagged for e in toml.entries(entry.name)):
        progress.warn(
            f"{toml.path} also has a {entry.name} entry for {untagged} with no cuda tag, "
            "which Julia prefers to the new one. Remove it unless you want that."
        )
