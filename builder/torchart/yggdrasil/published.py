"""The wrapper for Windows, which a recipe cannot compile and so takes from a published build."""

from torchart import __version__
from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.bind import Destination
from torchart.artifact.entry import Download
from torchart.core.errors import CheckError, InputError
from torchart.core.urls import is_remote
from torchart.host.context import Context
from torchart.host.download import is_dead
from torchart.verifying.entries import check_entry
from torchart.yggdrasil.targets import PlannedTarget
from torchart.yggdrasil.urls import require_public


def published_wrapper(
    target: PlannedTarget, where: Destination, context: Context
) -> Download | None:
    """Return where the target's build in Artifacts.toml has been uploaded, if it has been."""
    name, release = target.plan.artifact, str(target.plan.libtorch.version)
    for entry in ArtifactsToml.read(where.artifacts_toml).entries(name):
        is_it = entry.triple.matches(target.plan.triple) and entry.release == release
        if not (is_it and is_remote(entry.downloads[0].url)):
            continue
        url, again = (
            entry.downloads[0].url,
            f"Build {name} for {target.triple} again, and publish it.",
        )
        require_public(url, f"The address of {name} for {target.triple},", again)
        if is_dead(url, context):
            raise InputError(f"There is no file at {url}.", again)
        checked = check_entry(entry, where.out, context)
        if checked.findings:
            raise CheckError(str(checked.findings[0]), checked.findings[0].fix)
        made = checked.manifest
        wanted = (__version__, target.job.wrapper is not None)
        if not made or (made.provenance.torchart, made.has_own_sources) != wanted:
            raise InputError(f"{url} was built from other sources than this recipe's.", again)
        return entry.downloads[0]
    return None
