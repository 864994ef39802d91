"""The builds that an Artifacts.toml binds, each checked against its tarball."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.bind import Destination
from torchart.artifact.entry import Entry
from torchart.artifact.manifest import BASE_ARTIFACT
from torchart.checks.entries import CheckedEntry, check_entry
from torchart.checks.verify import base_of, companions_of, missing_base
from torchart.core.errors import CheckError, InputError
from torchart.host.context import Context
from torchart.libtorch.request import parse_version
from torchart.wrapper.interface import artifact_names

# For each platform: its main artifact, then those that hold more of its libraries.
Builds = Sequence[Sequence[CheckedEntry]]


class BoundBuilds:
    """Reads the builds of one release from an Artifacts.toml, each tarball only once."""

    def __init__(self, where: Destination, version: str | None, context: Context) -> None:
        self._toml, self._out = ArtifactsToml.read_existing(where.artifacts_toml), where.out
        self._version, self._context = version and str(parse_version(version)), context
        self._read: dict[str, list[list[CheckedEntry]]] = {}

    def of(self, api: str | None, if_both: str | None = None) -> list[list[CheckedEntry]]:
        """Return the builds of an interface or, given none, of the only one that is bound."""
        bound = self._apis()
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
            ((parts[0].entry, parts[0].manifest["torch_version"]) for parts in builds),
            "Build them all from one release, or choose one with --torch-version.",
        )
        _refuse_mixed_shapes([parts[0] for parts in builds])
        return [[self._with_base(main), *others] for main, *others in builds]

    def of_each(self, api: str | None) -> list[list[list[CheckedEntry]]]:
        """Like `of`, but given no interface it takes both halves of a split pair, Torch first."""
        if api is None and len(self._apis()) > 1 and self.of("torch_c_api")[0][0].is_split:
            return [self.of(each) for each in self._apis()]
        return [self.of(api)]

    def _apis(self) -> list[str]:
        return [api for api, name in artifact_names().items() if self._toml.entries(name)]

    def _builds(self, name: str) -> list[list[CheckedEntry]]:
        if name not in self._read:
            wanted = self._version
            entries = (
                e for e in self._toml.entries(name) if not wanted or e.release in (None, wanted)
            )
            self._read[name] = [
                parts
                for parts in map(self._check, entries)
                if wanted in (None, parts[0].manifest["torch_version"])
            ]
        return self._read[name]

    def _check(self, entry: Entry) -> list[CheckedEntry]:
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
        return parts

    def _with_base(self, main: CheckedEntry) -> CheckedEntry:
        if not main.is_split:
            return main
        if base := base_of(main, self._builds(BASE_ARTIFACT)):
            return replace(main, base=base[0])
        finding = missing_base(main)
        raise CheckError(str(finding), finding.fix)


def checked_builds(
    where: Destination, api: str | None, version: str | None, context: Context
) -> list[list[CheckedEntry]]:
    """Return the builds of one interface and release, each checked against its tarballs."""
    return BoundBuilds(where, version, context).of(api)


def _refuse_mixed_shapes(mains: Sequence[CheckedEntry]) -> None:
    whole = [str(main.entry.triple) for main in mains if not main.is_split]
    if 0 < len(whole) < len(mains):
        raise InputError(
            f"{mains[0].entry.name} was built with --split, except for {', '.join(whole)}.",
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
    """A main artifact's name, or that of one split off from it."""
    return any(re.fullmatch(rf"{main}(_\w+)?", name) for main in artifact_names().values())
