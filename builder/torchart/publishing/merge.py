"""Joining the Artifacts.toml files of several build jobs."""

from collections.abc import Sequence
from pathlib import Path

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.bind import rebind
from torchart.artifact.entry import Entry
from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.julia_packages.builds import is_ours, refuse_mixed_releases


def merge(sources: Sequence[Path], target: Path, context: Context) -> list[Entry]:
    """Bind the entries of several files in `target`.

    As after a build, each entry replaces the one that `target` has for its platform.
    """
    found: dict[tuple[str, Triple], tuple[Entry, Path]] = {}
    for source in sources:
        toml = ArtifactsToml.read_existing(source)
        entries = [entry for name in filter(is_ours, toml.data) for entry in toml.entries(name)]
        if not entries:
            raise InputError(f"{source} has no entry of torchart's.", "Leave it out.")
        if others := [name for name in toml.data if not is_ours(name)]:
            context.progress.notice(f"Left out of {source}: {', '.join(others)}.")
        for entry in entries:
            if not entry.downloads:
                raise InputError(f"In {source}, {entry.name} has no download.", "Build it again.")
            first, origin = found.setdefault((entry.name, entry.triple), (entry, source))
            if _sums(first) != _sums(entry):
                raise InputError(
                    f"Two files bind {entry.name} for {entry.triple} differently:\n"
                    f"  {origin}: {_sums(first)}\n  {source}: {_sums(entry)}",
                    f"Leave one out. {target} was not changed.",
                )
    merged = [entry for entry, _ in found.values()]
    refuse_mixed_releases(((e, e.release) for e in merged), "Build them all from one release.")
    rebind(merged, target, context.progress)
    _warn_of_lone_wrappers(ArtifactsToml.read(target), context)
    return merged


def _warn_of_lone_wrappers(toml: ArtifactsToml, context: Context) -> None:
    bases, wrappers = ({e.triple for e in toml.entries(name)} for name in ("Torch", "TorchCAPI"))
    if bases and (lone := sorted(map(str, wrappers - bases))):
        context.progress.warn(
            f"{toml.path} has TorchCAPI but no Torch for {', '.join(lone)}. "
            "If that was built with --split, merge the file that has its Torch too."
        )


def _sums(entry: Entry) -> str:
    return f"tree {entry.tree_hash}, sha256 {entry.downloads[0].sha256}"
