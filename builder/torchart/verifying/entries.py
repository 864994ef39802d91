"""Finding an entry's tarball, and checking that it is what the entry says."""

from dataclasses import dataclass, replace
from pathlib import Path

from torchart.artifact.entry import Download, Entry
from torchart.artifact.manifest import MANIFEST, Manifest
from torchart.artifact.tarball import read_contents
from torchart.core.errors import ChecksumError, DownloadError, InputError
from torchart.core.files import sha256_of
from torchart.core.finding import Finding
from torchart.core.urls import file_name, local_path, redact
from torchart.host.context import Context
from torchart.host.download import download

REBUILD = "Build it again."
_NAME_FOLDER = "name its folder: --tarballs for `jll` and `bindings`, else --out."


@dataclass(frozen=True)
class CheckedEntry:
    """An entry with its tarball. Only the main tarball of a build by torchart has a manifest."""

    entry: Entry
    tarball: Path | None
    manifest: Manifest | None
    findings: tuple[Finding, ...]
    names: tuple[str, ...] = ()


def check_entry(entry: Entry, out: Path, context: Context) -> CheckedEntry:
    if not entry.downloads:
        cause = "the entry has no download stanza, so Julia never installs it"
        return CheckedEntry(
            entry, None, None, (Finding("no-download", entry.name, cause, REBUILD),)
        )
    located = [_locate(stanza, out, context) for stanza in entry.downloads]
    tarballs = list(dict.fromkeys(found for found in located if isinstance(found, Path)))
    findings = [found for found in located if isinstance(found, Finding)]
    checked = [_check_contents(entry, tarball) for tarball in tarballs] or [
        CheckedEntry(entry, None, None, ())
    ]
    findings += [finding for each in checked for finding in each.findings]
    return replace(checked[0], findings=tuple(findings))


def _locate(stanza: Download, out: Path, context: Context) -> Path | Finding:
    """Find a stanza's tarball at its file URL, or else in `out`, or else download it."""
    name = file_name(stanza.url)
    path = local_path(stanza.url)
    try:
        if path is None and not (out / name).is_file():
            return download(stanza.url, context, stanza.sha256).path
    except ChecksumError as error:
        return Finding("sha256-mismatch", name, error.message, REBUILD)
    except (DownloadError, InputError) as error:
        return Finding("tarball-missing", name, error.message, f"Publish it, or {_NAME_FOLDER}")
    # A file URL may be another machine's, from which the tarball has been brought.
    if path is None or (not path.is_file() and (out / name).is_file()):
        path = out / name
    if not path.is_file():
        cause = f"there is no file at {redact(stanza.url)}"
        return Finding("tarball-missing", name, cause, f"Build it again, or {_NAME_FOLDER}")
    if (actual := sha256_of(path)) != stanza.sha256:
        cause = f"its SHA-256 is {actual}, but the entry says {stanza.sha256}"
        return Finding("sha256-mismatch", name, cause, REBUILD)
    return path


def _check_contents(entry: Entry, tarball: Path) -> CheckedEntry:
    findings = []

    def find(code: str, cause: str, fix: str = REBUILD) -> None:
        findings.append(Finding(code, tarball.name, cause, fix))

    manifest = None
    try:
        contents = read_contents(tarball, keep=MANIFEST)
    except InputError as error:
        find("tarball-unreadable", error.message)
        return CheckedEntry(entry, tarball, None, tuple(findings))
    if contents.tree_hash != entry.tree_hash:
        find("tree-hash-mismatch", f"its tree hash is {contents.tree_hash}, not {entry.tree_hash}")
    if MANIFEST in contents.kept:
        try:
            described = Manifest.parse(contents.kept[MANIFEST])
            if described.triple.matches(entry.triple):
                manifest = described
            else:
                find(
                    "platform-mismatch", f"it was built for {described.triple}, not {entry.triple}"
                )
        except InputError as error:
            find("manifest-unreadable", error.message, error.remedy)
    return CheckedEntry(entry, tarball, manifest, tuple(findings), contents.names)
