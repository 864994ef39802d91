"""What recipes are made from: their targets, each with its sources checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.config.targets import Target
from torchart.core.errors import Faults, InputError
from torchart.core.variant import CPU
from torchart.host.context import Context
from torchart.libtorch.catalogue import untested_notice
from torchart.pipeline.compile import require_compiles
from torchart.platforms import system_of
from torchart.yggdrasil import dependencies
from torchart.yggdrasil.builds import RecipeBuild, recipe_build
from torchart.yggdrasil.facts import Checkout
from torchart.yggdrasil.published import published_wrapper
from torchart.yggdrasil.targets import PlannedTarget, plan_targets


@dataclass(frozen=True)
class RecipePlan:
    """One build for each of the `targets`. `notes` say what is left out."""

    checkout: Checkout
    targets: Sequence[PlannedTarget]
    builds: Sequence[RecipeBuild]
    notes: Sequence[str]

    @property
    def with_wrapper(self) -> "RecipePlan":
        """The same for only the platforms that can have a wrapper."""
        pairs = zip(self.targets, self.builds, strict=True)
        kept = [(target, build) for target, build in pairs if target.is_compiled or build.published]
        lacking = [
            f"The wrapper for {target.triple} is left out, as only MSVC's tools can link it. "
            "To have it, build and publish it, and run this where that Artifacts.toml is."
            for target in self.targets
            if all(target is not each for each, _ in kept)
        ]
        if not kept:
            raise InputError(lacking[0], "Or add a Linux or a macOS target.")
        targets, builds = zip(*kept, strict=True)
        return RecipePlan(self.checkout, targets, builds, [*self.notes, *lacking])


def plan_recipes(targets: Sequence[Target], root: Path, context: Context) -> RecipePlan:
    obstacles = [(target, _obstacle(target)) for target in targets]
    notes = sorted({f"{target} is left out: {why}." for target, why in obstacles if why})
    if all(why for _, why in obstacles):
        raise InputError(" ".join(notes), "Add a Linux or a macOS target.")
    planned = plan_targets([target for target, why in obstacles if not why], context)
    checkout, builds = Checkout(root), []
    with Faults() as faults:
        for target in planned:
            with faults.noted():
                builds.append(recipe_build(target, checkout, context))
                if not target.is_compiled:
                    published = published_wrapper(target, targets[0].destination, context)
                    builds[-1] = replace(builds[-1], published=published)
        with faults.noted():
            dependencies.of_libtorch(builds, checkout)
        if not all("LICENSE" in target.plan.licenses.files for target in planned):
            raise InputError(
                "A recipe needs the text of PyTorch's licence.", "Give it with --license FILE|URL."
            )
    if len({build.url for build in builds}) < len(builds):
        raise InputError(
            "Two targets have the same source URL.",
            "End --source-url with / to add each file's name, or give each target a source_url.",
        )
    compiled = [target.plan for target in planned if target.is_compiled]
    require_compiles([plan for plan in compiled if plan.inputs.own_sources], context)
    if notice := untested_notice(planned[0].plan.libtorch.version):
        context.progress.notice(notice)
    return RecipePlan(checkout, planned, builds, notes)


def _obstacle(target: Target) -> str | None:
    job = target.job
    if system_of(job.request.triple).is_compiled_by_recipes:
        return None
    if job.request.variant not in (None, CPU):
        return "torchart builds no wrapper for CUDA on Windows"
    return "a recipe cannot compile operators for Windows" if job.operators else None
