"""The builds that an Artifacts.toml binds, each checked against its tarball."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.bind import Destination
from torchart.artifact.entry import Entry
from torchart.artifact.manifest import BASE_ARTIFACT, Manifest
from torchart.binary.min_versions import highest_floors
from torchart.core.errors import CheckError, InputError
from torchart.host.context import Context
from torchart.libtorch.request import parse_version
from torchart.verifying.entries import CheckedEntry, check_entry
from torchart.verifying.verify import companions_of, missing_base
from torchart.wrapper.interface import artifact_names


@dataclass(frozen=True)
class PlatformBuild:
    """The artifacts of one build, the main one first. `base` is the Torch of a split one."""

    manifest: Manifest
    parts: Sequence[CheckedEntry]
    base: Manifest | None = None


Builds = Sequence[PlatformBuild]


class BoundBuilds:
    """Reads the builds of one release from an Artifacts.toml, each tarball only once."""

    def __init__(self, where: Destination, version: str | None, context: Context) -> None:
        self._toml, self._out = ArtifactsToml.read_existing(where.artifacts_toml), where.out
        self._version, self._context = version and str(parse_version(version)), context
        self._read: dict[str, Builds] = {}
        self.path = where.artifacts_toml

    def of(self, api: str | None, if_both: str | None = None) -> Builds:
        """Return the builds of an interface or, given none, of the only one that is bound."""
        bound = self._interfaces()
        api = api or (if_both if len(bound) > 1 else None)
        if api is None and len(bound) > 1:
            raise InputError(f"{self._toml.path} binds both interfaces.", "Choose one with --api.")
        if not bound or api not in (None, *bound):
            names = [artifact_names()[api]] if api else artifact_names().values()
            raise InputError(
                f"{self._toml.path} has no {' or '.join(names)} entry.",
                "`torchart build` makes one.",
            )
        builds = self._builds(artifact_names()[api or bound[0]])
        if not builds:
            raise InputError(
                f"{self._toml.path} has no build of libtorch {self._version}.", "Build one."
            )
        refuse_mixed_releases(
            ((build.parts[0].entry, build.manifest.torch_version) for build in builds),
            "Build them all from one release, or choose one with --torch-version.",
        )
        _refuse_mixed_shapes([build.manifest for build in builds])
        return [self._with_base(build) for build in builds]

    def of_each(self, api: str | None) -> list[Builds]:
        """Return the builds of an interface or, given none, both halves of a split pair."""
        if api is None and len(self._interfaces()) > 1 and self.of("torch_c_api")[0].base:
            return [self.of(each) for each in self._interfaces()]
        return [self.of(api)]

    def whole(self, api: str | None, if_both: str) -> Builds:
        """Return builds that each hold their libtorch. A split one takes in that of its base."""
        builds = self.of(api, if_both)
        return [_joined(build, self._base_of(build)) if build.base else build for build in builds]

    def _interfaces(self) -> list[str]:
        return [api for api, name in artifact_names().items() if self._toml.entries(name)]

    def _builds(self, name: str) -> Builds:
        if name not in self._read:
            wanted = self._version
            entries = (
                e for e in self._toml.entries(name) if not wanted or e.release in (None, wanted)
            )
            builds = map(self._check, entries)
            self._read[name] = [b for b in builds if wanted in (None, b.manifest.torch_version)]
        return self._read[name]

    def _check(self, entry: Entry) -> PlatformBuild:
        with self._context.progress.step(f"Read {entry.name} {entry.triple}"):
            main = check_entry(entry, self._out, self._context)
            parts = [main, *companions_of(self._toml, main, self._out, self._context)]
        if findings := [finding for part in parts for finding in part.findings]:
            raise CheckError("\n".join(map(str, findings)), findings[0].fix)
        if not main.manifest:
            raise InputError(
                f"{entry.name} for {entry.triple} was not built by torchart: it has no manifest.",
                f"Build it again, or remove it from {self._toml.path}.",
            )
        return PlatformBuild(main.manifest, parts)

    def _with_base(self, build: PlatformBuild) -> PlatformBuild:
        return (
            replace(build, base=self._base_of(build).manifest) if build.manifest.is_split else build
        )

    def _base_of(self, build: PlatformBuild) -> PlatformBuild:
        for base in self._builds(BASE_ARTIFACT):
            if base.manifest.is_base_of(build.manifest):
                return base
        finding = missing_base(build.manifest)
        raise CheckError(str(finding), finding.fix)


def _joined(split: PlatformBuild, base: PlatformBuild) -> PlatformBuild:
    """The base's own wrapper, which is its last library, goes unused."""
    own, of_base = split.manifest, base.manifest
    manifest = replace(
        of_base,
        name=own.name,
        api=own.api,
        libraries=(*of_base.libraries[:-1], *own.libraries),
        floors=highest_floors([own.floors, of_base.floors]),
    )
    return PlatformBuild(manifest, [*split.parts, *base.parts])


def _refuse_mixed_shapes(manifests: Sequence[Manifest]) -> None:
    whole = [str(manifest.triple) for manifest in manifests if not manifest.is_split]
    if 0 < len(whole) < len(manifests):
        raise InputError(
            f"{manifests[0].name} was built with --split, except for {', '.join(whole)}.",
            "Build all platforms with --split, or all without.",
        )


def refuse_mixed_releases(releases: Iterable[tuple[Entry, str | None]], remedy: str) -> None:
    known = [(entry, release) for entry, release in releases if release]
    if len({release for _, release in known}) > 1:
        lines = [f"  {release}  {entry.name} {entry.triple}" for entry, release in known]
        raise InputError(
            "\n".join(["The entries are of different libtorch releases:", *lines]), remedy
        )


def is_ours(name: str) -> bool:
    """Tell whether a name is a main artifact's, or that of one split off from it."""
    return any(re.fullmatch(rf"{main}(_\w+)?", name) for main in artifact_names().values())
