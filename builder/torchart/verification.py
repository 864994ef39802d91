"""Checking an Artifacts.toml against its tarballs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchart.artifact.manifest import MANIFEST
from torchart.audit.findings import Finding
from torchart.context import Context
from torchart.download import download
from torchart.errors import ChecksumError, DownloadError, InputError
from torchart.files import sha256_of
from torchart.julia.artifacts_toml import ArtifactsToml
from torchart.julia.entries import Download, Entry
from torchart.julia.installer import find_julia, install_and_call
from torchart.julia.tarball import read_contents
from torchart.triples import Triple
from torchart.urls import file_name, local_path, redact
from torchart.wrapper.interface import artifact_names

_REBUILD = "Build it again."


@dataclass(frozen=True)
class Verdict:
    """`julia` says what Julia did, or why it was not run; None if that was not asked for."""

    entry: Entry
    findings: tuple[Finding, ...]
    julia: str | None = None


def verify(path: Path, out: Path, with_julia: bool, context: Context) -> list[Verdict]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.", "Name it with --artifacts-toml.")
    toml = ArtifactsToml.read(path)
    names = artifact_names()
    entries = [(api, entry) for api, name in names.items() for entry in toml.entries(name)]
    if not entries:
        raise InputError(
            f"{path} has no {' or '.join(names.values())} entry to verify.",
            "`torchart build` makes one.",
        )
    julia = find_julia() if with_julia else None
    verdicts = []
    for api, entry in entries:
        with context.progress.step(f"Verify {entry.name} {entry.triple}"):
            verdicts.append(_verify_entry(path, api, entry, out, julia, context))
    return verdicts


def _verify_entry(
    toml: Path, api: str, entry: Entry, out: Path, julia: str | None, context: Context
) -> Verdict:
    if not entry.downloads:
        cause = "the entry has no download stanza, so Julia never installs it"
        return Verdict(entry, (Finding("no-download", toml.name, cause, _REBUILD),))
    located = [_locate(stanza, out, context) for stanza in entry.downloads]
    tarballs = list(dict.fromkeys(found for found in located if isinstance(found, Path)))
    findings = [found for found in located if isinstance(found, Finding)]
    findings += [finding for tarball in tarballs for finding in _check_contents(entry, tarball)]
    if julia is None:
        return Verdict(entry, tuple(findings))
    if findings:
        return Verdict(entry, tuple(findings), "Julia was not run: the tarball has faults")
    if not Triple.host().with_tags(cxxstring_abi=None).matches(entry.triple):
        return Verdict(entry, (), "Julia was not run: the entry is for another platform")
    outcome = install_and_call(julia, toml, entry, tarballs[0], f"lib{api}", context)
    if outcome.status == 0:
        return Verdict(entry, (), outcome.tail(1))
    errors = [line for line in outcome.output.splitlines() if line.startswith("ERROR")]
    cause = outcome.output[outcome.output.index(errors[0]) :] if errors else outcome.tail()
    cause = cause.split("Stacktrace:")[0].strip()
    fix = "Run with --verbose to see Julia's whole output."
    return Verdict(entry, (Finding("julia-failed", tarballs[0].name, cause, fix),), "failed")


def _locate(stanza: Download, out: Path, context: Context) -> Path | Finding:
    """A tarball with the stanza's checksum: at a file URL, else in `out`, else downloaded."""
    name = file_name(stanza.url)
    path = local_path(stanza.url)
    try:
        if path is None and not (out / name).is_file():
            return download(stanza.url, context, stanza.sha256).path
    except ChecksumError as error:
        return Finding("sha256-mismatch", name, error.message, _REBUILD)
    except (DownloadError, InputError) as error:
        return Finding("tarball-missing", name, error.message, "Publish it, or give its --out.")
    path = path or out / name
    if not path.is_file():
        cause = f"there is no file at {redact(stanza.url)}"
        return Finding("tarball-missing", name, cause, _REBUILD)
    if (actual := sha256_of(path)) != stanza.sha256:
        cause = f"its SHA-256 is {actual}, but the entry says {stanza.sha256}"
        return Finding("sha256-mismatch", name, cause, _REBUILD)
    return path


def _check_contents(entry: Entry, tarball: Path) -> Iterator[Finding]:
    try:
        contents = read_contents(tarball, keep=MANIFEST)
    except InputError as error:
        yield Finding("tarball-unreadable", tarball.name, error.message, _REBUILD)
        return
    if contents.tree_hash != entry.tree_hash:
        cause = f"its tree hash is {contents.tree_hash}, but the entry says {entry.tree_hash}"
        yield Finding("tree-hash-mismatch", tarball.name, cause, _REBUILD)
    # A tarball that torchart did not make has no manifest.
    if MANIFEST in contents.kept:
        yield from _check_platform(entry, tarball, contents.kept[MANIFEST])


def _check_platform(entry: Entry, tarball: Path, manifest: bytes) -> Iterator[Finding]:
    try:
        described: Any = json.loads(manifest)
        built_for = Triple.parse(described["triple"])
    except (ValueError, KeyError, TypeError, AttributeError, InputError):
        yield Finding("manifest-unreadable", tarball.name, f"{MANIFEST} is damaged", _REBUILD)
        return
    if not built_for.matches(entry.triple):
        cause = f"it was built for {built_for}, but is bound for {entry.triple}"
        yield Finding("platform-mismatch", tarball.name, cause, _REBUILD)
