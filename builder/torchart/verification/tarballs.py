"""Finding an entry's tarball, and checking that it is what the entry says."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchart.artifact.manifest import MANIFEST, MANIFEST_FORMAT
from torchart.audit.findings import Finding
from torchart.context import Context
from torchart.download import download
from torchart.errors import ChecksumError, DownloadError, InputError
from torchart.files import sha256_of
from torchart.julia.entries import Download, Entry
from torchart.julia.tarball import read_contents
from torchart.triples import Triple
from torchart.urls import file_name, local_path, redact

REBUILD = "Build it again."


@dataclass(frozen=True)
class Checked:
    """A tarball that torchart did not make has an empty manifest."""

    entry: Entry
    tarball: Path | None
    manifest: dict[str, Any]
    findings: tuple[Finding, ...]

    def load_order(self, library: str) -> list[tuple[str | None, str]]:
        """Each library to open, with its artifact; None where the host supplies it."""
        if self.entry.triple.tags.get("cuda", "none") == "none" or not self.manifest:
            return [(self.entry.name, library)]
        listed = self.manifest["libraries"]
        return [(item["artifact"], item["name"]) for item in listed if item["open"]]


def check_entry(entry: Entry, out: Path, context: Context) -> Checked:
    if not entry.downloads:
        cause = "the entry has no download stanza, so Julia never installs it"
        return Checked(entry, None, {}, (Finding("no-download", entry.name, cause, REBUILD),))
    located = [_locate(stanza, out, context) for stanza in entry.downloads]
    tarballs = list(dict.fromkeys(found for found in located if isinstance(found, Path)))
    findings = [found for found in located if isinstance(found, Finding)]
    manifest: dict[str, Any] = {}
    for tarball in tarballs:
        findings += _check_contents(entry, tarball, manifest)
    return Checked(entry, next(iter(tarballs), None), manifest, tuple(findings))


def _locate(stanza: Download, out: Path, context: Context) -> Path | Finding:
    """A tarball with the stanza's checksum: at a file URL, else in `out`, else downloaded."""
    name = file_name(stanza.url)
    path = local_path(stanza.url)
    try:
        if path is None and not (out / name).is_file():
            return download(stanza.url, context, stanza.sha256).path
    except ChecksumError as error:
        return Finding("sha256-mismatch", name, error.message, REBUILD)
    except (DownloadError, InputError) as error:
        return Finding("tarball-missing", name, error.message, "Publish it, or give its --out.")
    path = path or out / name
    if not path.is_file():
        cause = f"there is no file at {redact(stanza.url)}"
        return Finding("tarball-missing", name, cause, REBUILD)
    if (actual := sha256_of(path)) != stanza.sha256:
        cause = f"its SHA-256 is {actual}, but the entry says {stanza.sha256}"
        return Finding("sha256-mismatch", name, cause, REBUILD)
    return path


def _check_contents(entry: Entry, tarball: Path, manifest: dict[str, Any]) -> Iterator[Finding]:
    """Fills `manifest` on the way."""
    try:
        contents = read_contents(tarball, keep=MANIFEST)
    except InputError as error:
        yield Finding("tarball-unreadable", tarball.name, error.message, REBUILD)
        return
    if contents.tree_hash != entry.tree_hash:
        cause = f"its tree hash is {contents.tree_hash}, but the entry says {entry.tree_hash}"
        yield Finding("tree-hash-mismatch", tarball.name, cause, REBUILD)
    if MANIFEST not in contents.kept:
        return
    try:
        described = json.loads(contents.kept[MANIFEST])
        if described["format"] > MANIFEST_FORMAT:
            cause = f"its manifest has format {described['format']}, from a newer torchart"
            yield Finding("manifest-unreadable", tarball.name, cause, "Upgrade torchart.")
            return
        built_for = Triple.parse(described["triple"])
    except (ValueError, KeyError, TypeError, AttributeError, InputError):
        yield Finding("manifest-unreadable", tarball.name, f"{MANIFEST} is damaged", REBUILD)
        return
    manifest.update(described)
    if not built_for.matches(entry.triple):
        cause = f"it was built for {built_for}, but is bound for {entry.triple}"
        yield Finding("platform-mismatch", tarball.name, cause, REBUILD)
