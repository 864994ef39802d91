"""Publishing tarballs as a GitHub release: draft, upload, publish.

It can be run again after any interruption.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.version import Version

from torchart.artifact.bind import rebind
from torchart.artifact.entry import Download, Entry
from torchart.core.errors import InputError
from torchart.core.sizes import ASSET_LIMIT
from torchart.core.urls import file_name
from torchart.host.context import Context
from torchart.julia_packages.builds import Builds
from torchart.julia_packages.jll_version import usual_line
from torchart.julia_packages.package import PackagePlan, apply_plan
from torchart.libraries.nvidia.rules import is_nvidias
from torchart.libtorch.succession import is_still_built
from torchart.publishing.github import Asset, GitHub, is_draft, is_own_draft, require_on_github
from torchart.publishing.pushed_package import PushedPackage
from torchart.verifying.entries import CheckedEntry

# What torchart itself puts among the licences.
_NO_LICENSE = re.compile(r"NOTICE|CONTENTS|LICENSE\.torchart")
_HIGHER_NUMBER = (
    "Publish under a higher --build-number, or raise the package's version first, with "
    "`jll --jll-version` or `bindings --standalone --package-version`."
)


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
    """One release on GitHub. `new` are the names that were uploaded, or in a dry run would be."""

    repository: str
    tag: str
    new: list[str]
    present: list[str]
    draft: bool = False
    # The package's commit that has the release's URLs.
    commit: str | None = None
    # What `pkg> add` takes for the standalone package.
    address: str | None = None


def publish(
    builds: Builds,
    repository: str,
    build_number: int,
    toml: Path | None,
    context: Context,
    package: PushedPackage | None = None,
    keep_draft: bool = False,
) -> Publication:
    """Publish one artifact's builds. With no `toml` to put the new URLs in, it is a dry run.

    With a `package`, that is updated, committed and pushed before the release is published,
    so that the tag lands on the commit that has the release's URLs.
    """
    uploads = [
        Upload(p.entry, p.tarball, file_name(p.entry.downloads[0].url))
        for p in _parts(builds)
        if p.tarball
    ]
    github = GitHub(repository, context.progress)
    if toml and not github.has_token:
        raise InputError("There is no token to publish with.", "Set GITHUB_TOKEN or GH_TOKEN.")
    if package and not keep_draft:
        package.require_pushable_to(repository)
    github.require_public()
    if package is None:
        github.require_commit()
    address = package.address(github) if package and package.is_standalone else None
    tag = _tag(builds, build_number, package.plan(builds) if package else None)
    release = github.find_release(tag)
    existing = _assets_by_name(github, release) if release else {}
    present = [u.name for u in uploads if _is_there(github, release, existing, u)]
    new = [upload for upload in uploads if upload.name not in present]
    if new and release and release.get("immutable") and not is_draft(release):
        raise InputError(
            f"The release {tag} is published and immutable, so {new[0].name} cannot be added.",
            _HIGHER_NUMBER,
        )
    publication = Publication(repository, tag, [u.name for u in new], present, address=address)
    if toml is None:
        return publication

    release = release or github.create_draft(tag)
    for upload in new:
        with context.progress.step(f"Upload {upload.name}"):
            _upload(github, release, upload)
    urls, commit = _urls(github, release, uploads), None
    if package:
        plan = package.plan(_moved(builds, urls), address)
        apply_plan(plan, context.progress)
        commit = None if keep_draft else package.commit_and_push(plan, context)
    if is_draft(release) and not keep_draft:
        release = github.publish_draft(release, commit)
        foreseen, urls = urls, _urls(github, release, uploads)
        if package and urls != foreseen:
            context.progress.warn(f"GitHub gave other URLs, so the tag {tag} is one commit behind.")
            plan = package.plan(_moved(builds, urls), address)
            apply_plan(plan, context.progress)
            commit = package.commit_and_push(plan, context)
    rebind(
        [part.entry for part in _parts(_moved(builds, urls))],
        toml,
        context.progress,
        only_new_urls=True,
    )
    return replace(publication, draft=is_draft(release), commit=commit)


def repository_of(given: str | None, package: PushedPackage | None) -> str:
    """Return the repository that is given, or else the one that the package is cloned from."""
    if (found := package.repository if given is None and package else given) is not None:
        return require_repository(found)
    raise InputError("Nothing says which repository to publish in.", "Give --repo OWNER/NAME.")


def require_repository(text: str, option: str = "--repo") -> str:
    require_on_github(text.strip(), option)
    name = re.sub(r"^https://[^/@]+/|^git@[^/:]+:|\.git$|/$", "", text.strip())
    if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", name, re.ASCII):
        raise InputError(f"{option} is not of the form OWNER/NAME.", "Name a repository on GitHub.")
    return name


def require_publishable(builds: Builds, allow_nvidia: bool) -> None:
    for part in _parts(builds):
        name, paths = file_name(part.entry.downloads[0].url), [*map(PurePosixPath, part.names)]
        licenses = [
            path for path in paths if path.parts[:3] == ("share", "licenses", part.entry.name)
        ]
        nvidias = [path.name for path in paths if path.parts[0] == "lib" and is_nvidias(path.name)]
        of_others = {"wrapper", "operators", "components"}
        if all(_NO_LICENSE.fullmatch(path.name) or of_others & {*path.parts} for path in licenses):
            remedy = "Build it again with --license."
            if nvidias and not part.manifest:
                remedy = (
                    "Build it again where pip can fetch NVIDIA's wheels, "
                    "or with a --cuda-path that has the library and its licence."
                )
            raise InputError(f"{name} holds no licence, so it may not be published.", remedy)
        if nvidias and not allow_nvidia:
            raise InputError(
                f"{name} holds NVIDIA's {nvidias[0]}, whose licence limits who may publish it.",
                "Read it and then give --allow-nvidia, or build with --cuda-libs jll.",
            )
        if part.tarball and part.tarball.stat().st_size >= ASSET_LIMIT:
            raise InputError(
                f"{name} is too large for GitHub.", "Build it with --max-asset-size 2GiB."
            )


def require_nothing_dropped(builds: Builds, package: PushedPackage) -> None:
    """Refuse to take a platform from a package's users, unless PyTorch has none for it any more."""
    plan = package.plan(builds)
    release = Version(builds[0].manifest.torch_version)
    if dropped := [str(triple) for triple in plan.lost if is_still_built(triple, release)]:
        raise InputError(
            f"{plan.name} would lose {', '.join(dropped)}, which libtorch {release} has.",
            f"Build for that too: `torchart init --from {package.folder}` lists it. "
            "Or give --drop-platforms.",
        )


def _tag(builds: Builds, build_number: int, package: PackagePlan | None) -> str:
    manifest = builds[0].manifest
    name, release = manifest.name, manifest.torch_version
    if package:
        return f"{package.name.removesuffix('_jll')}-v{package.version}"
    return f"{name}-v{usual_line(name, release) if manifest.is_split else release}+{build_number}"


def _moved(builds: Builds, urls: Mapping[str, str]) -> Builds:
    def moved(part: CheckedEntry) -> CheckedEntry:
        first = part.entry.downloads[0]
        download = Download(urls[file_name(first.url)], first.sha256)
        return replace(part, entry=replace(part.entry, downloads=(download,)))

    return [replace(build, parts=[*map(moved, build.parts)]) for build in builds]


def _parts(builds: Builds) -> list[CheckedEntry]:
    return [part for build in builds for part in build.parts]


def _urls(github: GitHub, release: Any, uploads: Sequence[Upload]) -> dict[str, str]:
    """Return the URL of each upload.

    A draft's assets have URLs that end when it is published, so those are never used.
    """
    if is_draft(release):
        return {u.name: github.future_url(release["tag_name"], u.name) for u in uploads}
    assets = _assets_by_name(github, release)
    # One spelling, so that a second run finds nothing to change.
    return {u.name: assets[u.name].download_url.replace("%2B", "+") for u in uploads}


def _assets_by_name(github: GitHub, release: Any) -> dict[str, Asset]:
    return {asset.name: asset for asset in github.assets(release)}


def _is_there(github: GitHub, release: Any, assets: Mapping[str, Asset], upload: Upload) -> bool:
    asset = assets.get(upload.name)
    if asset is None or not asset.is_whole:
        return False
    if asset.size == upload.path.stat().st_size and github.checksum(asset) == upload.sha256:
        return True
    # Nobody can depend on what a draft holds.
    if is_own_draft(release):
        return False
    raise InputError(
        f"The release {release['tag_name']} has a {upload.name} with other content, "
        "which users may depend on.",
        _HIGHER_NUMBER,
    )


def _upload(github: GitHub, release: Any, upload: Upload) -> None:
    def attempt() -> None:
        assets = _assets_by_name(github, release)
        if not _is_there(github, release, assets, upload):
            if upload.name in assets:
                github.delete(assets[upload.name])
            github.upload(release, upload.path, upload.name)

    github.retrying(attempt)
