"""Uploading tarballs to a GitHub release. It can be run again after any interruption."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from torchart.context import Context
from torchart.cuda.rules import is_nvidias
from torchart.errors import InputError
from torchart.job import ASSET_LIMIT
from torchart.julia.binding import rebind
from torchart.julia.entries import Download, Entry
from torchart.release.github import Asset, GitHub, UploadCutError
from torchart.transfer import ATTEMPTS, pause_before_retry
from torchart.urls import file_name
from torchart.verification.tarballs import Checked

# What torchart itself puts among the licences.
_NO_LICENSE = re.compile(r"NOTICE|LICENSE\.torchart")


@dataclass(frozen=True)
class Upload:
    entry: Entry
    path: Path
    name: str

    @property
    def sha256(self) -> str:
        return self.entry.downloads[0].sha256


@dataclass(frozen=True)
class Publication:
    """`new` are the names that were uploaded, or in a dry run would be."""

    tag: str
    new: list[str]
    present: list[str]


def publish(
    parts: Sequence[Checked],
    repository: str,
    build_number: int,
    toml: Path | None,
    context: Context,
) -> Publication:
    """With no `toml` to put the new URLs in, it is a dry run."""
    manifest = parts[0].manifest
    tag = f"{manifest['name']}-v{manifest['torch_version']}+{build_number}"
    uploads = [
        Upload(p.entry, p.tarball, file_name(p.entry.downloads[0].url)) for p in parts if p.tarball
    ]
    github = GitHub(repository, context.progress)
    if toml and not github.has_token:
        raise InputError("There is no token to publish with.", "Set GITHUB_TOKEN or GH_TOKEN.")
    release = github.find_release(tag)
    existing = {asset.name: asset for asset in github.assets(release)} if release else {}
    assets = {u.name: asset for u in uploads if (asset := _same_asset(github, existing, u, tag))}
    publication = Publication(tag, [u.name for u in uploads if u.name not in assets], list(assets))
    if toml is None:
        return publication
    release = release or github.create_release(tag)
    for upload in uploads:
        if upload.name not in assets:
            with context.progress.step(f"Upload {upload.name}"):
                assets[upload.name] = _upload(github, release, upload, existing, tag)
    moved = [
        replace(u.entry, downloads=(Download(assets[u.name].download_url, u.sha256),))
        for u in uploads
    ]
    rebind(moved, toml, context.progress, only_new_urls=True)
    return publication


def require_repository(text: str) -> str:
    name = re.sub(r"^https://[^/@]+/|\.git$|/$", "", text.strip())
    if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", name, re.ASCII):
        raise InputError("--repo is not of the form OWNER/NAME.", "Give the repository of the JLL.")
    return name


def require_publishable(parts: Iterable[Checked], allow_nvidia: bool) -> None:
    for part in parts:
        name, paths = file_name(part.entry.downloads[0].url), [*map(PurePosixPath, part.names)]
        licenses = [
            path for path in paths if path.parts[:3] == ("share", "licenses", part.entry.name)
        ]
        if all(_NO_LICENSE.fullmatch(path.name) or "wrapper" in path.parts for path in licenses):
            raise InputError(
                f"{name} holds no licence, so it may not be published.",
                "Build it again with --license, or with a --cuda-path that has NVIDIA's.",
            )
        nvidias = [path.name for path in paths if path.parts[0] == "lib" and is_nvidias(path.name)]
        if nvidias and not allow_nvidia:
            raise InputError(
                f"{name} holds NVIDIA's {nvidias[0]}, whose licence limits who may publish it.",
                "Read it and then give --allow-nvidia, or build with --cuda-libs system.",
            )
        if part.tarball and part.tarball.stat().st_size >= ASSET_LIMIT:
            raise InputError(
                f"{name} is too large for GitHub.", "Build it with --max-asset-size 2GiB."
            )


def _same_asset(github: GitHub, assets: dict[str, Asset], upload: Upload, tag: str) -> Asset | None:
    asset = assets.get(upload.name)
    if asset is None or not asset.is_whole:
        return None
    if asset.size != upload.path.stat().st_size or github.checksum(asset) != upload.sha256:
        raise InputError(
            f"The release {tag} has a {upload.name} with other content, which users may depend on.",
            "Publish under a higher --build-number.",
        )
    return asset


def _upload(
    github: GitHub, release: Any, upload: Upload, assets: dict[str, Asset], tag: str
) -> Asset:
    failures = 0
    while not (asset := _same_asset(github, assets, upload, tag)):
        if upload.name in assets:
            github.delete(assets[upload.name])
        try:
            return github.upload(release, upload.path, upload.name)
        except UploadCutError:
            failures += 1
            if failures == ATTEMPTS:
                raise
            time.sleep(pause_before_retry(failures))
            assets = {asset.name: asset for asset in github.assets(release)}
    return asset
