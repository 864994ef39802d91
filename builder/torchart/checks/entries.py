"""Finding an entry's tarball, and checking that it is what the entry says."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torchart.artifact.entry import Download, Entry
from torchart.artifact.manifest import BASE_ARTIFACT, MANIFEST, MANIFEST_FORMAT
from torchart.artifact.tarball import read_contents
from torchart.core.errors import ChecksumError, DownloadError, InputError
from torchart.core.files import sha256_of
from torchart.core.finding import Finding
from torchart.core.triple import Triple
from torchart.core.urls import file_name, local_path, redact
from torchart.host.context import Context
from torchart.host.download import download

REBUILD = "Build it again."


@dataclass(frozen=True)
class CheckedEntry:
    """A tarball that torchart did not make has an empty manifest."""

    entry: Entry
    tarball: Path | None
    manifest: dict[str, Any]
    findings: tuple[Finding, ...]
    names: tuple[str, ...] = ()
    # The Torch artifact that a split one goes with, once that has been found.
    base: "CheckedEntry | None" = None

    @property
    def is_split(self) -> bool:
        """Whether it holds only a wrapper, and leaves libtorch to the Torch artifact."""
        return "base" in self.manifest

    def load_order(self, library: str) -> list[tuple[str | None, str]]:
        """Each library to open, with its artifact; None where the host supplies it."""
        if self.entry.triple.tags.get("cuda", "none") == "none" or not self.manifest:
            return [(self.entry.name, library)]
        listed = self.manifest["libraries"]
        return [(item["artifact"], item["name"]) for item in listed if item["open"]]


def check_entry(entry: Entry, out: Path, context: Context) -> CheckedEntry:
    if not entry.downloads:
        cause = "the entry has no download stanza, so Julia never installs it"
        return CheckedEntry(entry, None, {}, (Finding("no-download", entry.name, cause, REBUILD),))
    located = [_locate(stanza, out, context) for stanza in entry.downloads]
    tarballs = list(dict.fromkeys(found for found in located if isinstance(found, Path)))
    findings = [found for found in located if isinstance(found, Finding)]
    checked = [_check_contents(entry, tarball) for tarball in tarballs] or [
        CheckedEntry(entry, None, {}, ())
    ]
    findings += [finding for each in checked for finding in each.findings]
    return replace(checked[0], findings=tuple(findings))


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
        return Finding(
            "tarball-missing",
            name,
            error.message,
            "Publish it, or name its folder: --tarballs for `jll`, else --out.",
        )
    # A file URL may be another machine's, from which the tarball has been brought.
    if path is None or (not path.is_file() and (out / name).is_file()):
        path = out / name
    if not path.is_file():
        cause = f"there is no file at {redact(stanza.url)}"
        return Finding("tarball-missing", name, cause, REBUILD)
    if (actual := sha256_of(path)) != stanza.sha256:
        cause = f"its SHA-256 is {actual}, but the entry says {stanza.sha256}"
        return Finding("sha256-mismatch", name, cause, REBUILD)
    return path


def _check_contents(entry: Entry, tarball: Path) -> CheckedEntry:
    findings = []

    def find(code: str, cause: str, fix: str = REBUILD) -> None:
        findings.append(Finding(code, tarball.name, cause, fix))

    manifest = {}
    try:
        contents = read_contents(tarball, keep=MANIFEST)
    except InputError as error:
        find("tarball-unreadable", error.message)
        return CheckedEntry(entry, tarball, {}, tuple(findings))
    if contents.tree_hash != entry.tree_hash:
        find("tree-hash-mismatch", f"its tree hash is {contents.tree_hash}, not {entry.tree_hash}")
    if MANIFEST in contents.kept:
        try:
            described = json.loads(contents.kept[MANIFEST])
            if described["format"] > MANIFEST_FORMAT:
                find("manifest-unreadable", "it is from a newer torchart", "Upgrade torchart.")
            elif not (built_for := Triple.parse(described["triple"])).matches(entry.triple):
                find("platform-mismatch", f"it was built for {built_for}, not {entry.triple}")
            else:
                manifest = described
        except (ValueError, KeyError, TypeError, AttributeError, InputError):
            find("manifest-unreadable", f"{MANIFEST} is damaged")
    return CheckedEntry(entry, tarball, manifest, tuple(findings), contents.names)


def libraries_to_open(
    parts: Sequence[CheckedEntry], api: str, suffix: str
) -> list[tuple[str | None, str]]:
    """Return the load order of `parts[0]`, after that of its base if it is split."""
    main, own = parts[0], parts[0].load_order(f"lib{api}{suffix}")
    if not main.is_split:
        return own
    base = next(part for part in parts if part.entry.name == BASE_ARTIFACT)
    return [*base.load_order(f"lib{base.manifest['api']}{suffix}"), *own]
