"""The builds that an Artifacts.toml binds, each checked against its tarball."""

import re
from collections.abc import Iterable

from torchart.context import Context
from torchart.errors import CheckError, InputError
from torchart.julia.artifacts_toml import ArtifactsToml
from torchart.julia.binding import Destination
from torchart.julia.entries import Entry
from torchart.libtorch.request import parse_version
from torchart.verification.entries import companions_of
from torchart.verification.tarballs import Checked, check_entry
from torchart.wrapper.interface import artifact_names


def _choose_api(toml: ArtifactsToml, api: str | None) -> str:
    bound = [name for name, artifact in artifact_names().items() if toml.entries(artifact)]
    if api in bound or (api is None and len(bound) == 1):
        return api or bound[0]
    if api is None and bound:
        raise InputError(f"{toml.path} binds both interfaces.", "Choose one with --api.")
    names = [artifact_names()[api]] if api else artifact_names().values()
    raise InputError(
        f"{toml.path} has no {' or '.join(names)} entry.", "`torchart build` makes one."
    )


def checked_builds(
    where: Destination, api: str | None, version: str | None, context: Context
) -> list[list[Checked]]:
    """For each build of one release: its main artifact, then those split off from it."""
    toml, out = ArtifactsToml.read_existing(where.artifacts_toml), where.out
    version = version and str(parse_version(version))
    builds = []
    for entry in toml.entries(artifact_names()[_choose_api(toml, api)]):
        if version and entry.release not in (None, version):
            continue
        with context.progress.step(f"Read {entry.name} {entry.triple}"):
            main = check_entry(entry, out, context)
            builds.append([main, *companions_of(toml, main, out, context)])
        if findings := [finding for part in builds[-1] for finding in part.findings]:
            raise CheckError("\n".join(map(str, findings)), findings[0].fix)
        if not main.manifest:
            raise InputError(
                f"{entry.name} for {entry.triple} was not built by torchart: it has no manifest.",
                f"Build it again, or remove it from {toml.path}.",
            )
    builds = [parts for parts in builds if version in (None, parts[0].manifest["torch_version"])]
    if not builds:
        raise InputError(f"{toml.path} has no build of libtorch {version}.", "Build one.")
    refuse_mixed_releases(
        ((parts[0].entry, parts[0].manifest["torch_version"]) for parts in builds),
        "Build them all from one release, or choose one with --torch-version.",
    )
    return builds


def refuse_mixed_releases(releases: Iterable[tuple[Entry, str | None]], remedy: str) -> None:
    known = [(entry, release) for entry, release in releases if release]
    if len({release for _, release in known}) > 1:
        lines = [f"  {release}  {entry.name} {entry.triple}" for entry, release in known]
        raise InputError(
            "\n".join(["The entries are of different libtorch releases:", *lines]), remedy
        )


def is_ours(name: str) -> bool:
    """A main artifact's name, or that of one split off from it."""
    return any(re.fullmatch(rf"{main}(_\w+)?", name) for main in artifact_names().values())
