"""Checks of an artifact as a set of files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from torchart.archives.limits import follow_links
from torchart.auditing.subject import Subject
from torchart.core.finding import Finding, Severity
from torchart.core.sizes import megabytes
from torchart.libtorch.layout import LICENSE_NAME


def unreadable_files(subject: Subject) -> Iterator[Finding]:
    for name, cause in subject.unreadable.items():
        yield Finding("file-unreadable", name, cause, "Get a whole copy of it.")
    if not subject.binaries and not subject.unreadable:
        yield Finding("no-libraries", subject.name, "it holds no library", "Check the path.")


def links(subject: Subject) -> Iterator[Finding]:
    present = {".", *_with_folders(subject)}
    for name, target in subject.links.items():
        reached = follow_links(name, subject.links)
        if reached is None:
            cause = f"it leads out of the artifact, to {target}"
            yield Finding("link-escapes", name, cause, "Ship the file itself.")
        elif reached not in present:
            cause = f"it leads to {target}, which is not there"
            yield Finding("link-dangling", name, cause, "Ship its target, or remove it.")


def links_on_windows(subject: Subject) -> Iterator[Finding]:
    platforms = [subject.triple] if subject.triple else [b.platform for b in subject.binaries]
    if any(platform.os == "windows" for platform in platforms):
        for name in subject.links:
            cause = "it is a symbolic link, which most Windows users may not create"
            yield Finding("link-on-windows", name, cause, "Ship a copy in its place.", "warning")


def unexecutable_dlls(subject: Subject) -> Iterator[Finding]:
    for binary in subject.binaries:
        if binary.platform.os == "windows" and binary.name in subject.unexecutable:
            cause = (
                "it is not executable, so Windows denies access to it once Julia has unpacked it"
            )
            yield Finding("dll-not-executable", binary.name, cause, "Pack it with the mode 755.")


def case_clashes(subject: Subject) -> Iterator[Finding]:
    spellings = defaultdict(list)
    for name in sorted(_with_folders(subject)):
        folder, last = posixpath.split(name)
        spellings[folder, last.casefold()].append(name)
    for first, *others in spellings.values():
        if others:
            cause = f"only case tells it from {others[0]}, so macOS and Windows keep just one"
            yield Finding("case-clash", first, cause, "Rename or remove one.")


def licenses(subject: Subject) -> Iterator[Finding]:
    has_one = any(
        name.startswith("share/licenses/") or LICENSE_NAME.fullmatch(posixpath.basename(name))
        for name in subject.files
    )
    if subject.kind != "library" and not has_one:
        # Only a tarball is sure to be passed on as it is. PyTorch's own zips have none.
        severity: Severity = "error" if subject.kind == "tarball" else "warning"
        fix = "Put the licence into share/licenses/<artifact>/."
        yield Finding("license-missing", subject.name, "it holds no licence", fix, severity)


def asset_size(subject: Subject) -> Iterator[Finding]:
    if subject.size is not None and subject.size >= subject.size_limit:
        cause = (
            f"it has {megabytes(subject.size)}, "
            f"but a release asset has to stay under {megabytes(subject.size_limit)}"
        )
        fix = "Split it, or keep fewer GPU architectures; `torchart build` does both."
        severity: Severity = "error" if subject.kind == "tarball" else "warning"
        yield Finding("too-large", subject.name, cause, fix, severity)


def _with_folders(subject: Subject) -> set[str]:
    names: set[str] = set()
    for name in (*subject.files, *subject.links):
        while name and name not in names:
            names.add(name)
            name = posixpath.dirname(name)
    return names
