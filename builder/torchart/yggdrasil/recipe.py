"""A Yggdrasil recipe, or a pair of them, and the text of each pull request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path

from packaging.version import Version

from torchart import __version__
from torchart.artifact.manifest import BASE_ARTIFACT
from torchart.binary.min_versions import highest_floors
from torchart.config.targets import Target
from torchart.core.changes import change
from torchart.core.errors import Faults, InputError
from torchart.core.resources import render
from torchart.host.context import Context
from torchart.julia_packages.jll_version import JllVersion, usual_line
from torchart.libraries.nvidia.jlls import admits
from torchart.libtorch.catalogue import untested_notice
from torchart.pipeline.compile import require_compiles
from torchart.pipeline.plan import BuildPlan
from torchart.platforms import system_of
from torchart.yggdrasil import dependencies
from torchart.yggdrasil.builds import RecipeBuild, recipe_build
from torchart.yggdrasil.facts import RECIPE, Checkout, facts
from torchart.yggdrasil.folder import bundled, changes_for, compare_folder, require_small
from torchart.yggdrasil.losses import EarlierRecipe, Gap, uncovered_hosts
from torchart.yggdrasil.operators import operator_products
from torchart.yggdrasil.pull_request import operator_changes
from torchart.yggdrasil.remaking import SETTINGS_FILE, remaking_command, settings_file
from torchart.yggdrasil.targets import PlannedTarget, plan_targets

# The starts of the licences that a recipe with only a wrapper has no use for.
_OF_LIBTORCH = ("licenses/third_party", "licenses/components/", "licenses/operators/")


@dataclass(frozen=True)
class Recipe:
    """A recipe and its pull request. `files` are those of `folder`.

    `base` is the Torch recipe of a split one, and has to be merged first.
    """

    folder: Path
    files: dict[str, bytes]
    title: str
    body: bytes
    notes: list[str]
    base: "Recipe | None" = None


@dataclass(frozen=True)
class _Shared:
    """What the two recipes of a pair have in common."""

    checkout: Checkout
    targets: Sequence[PlannedTarget]
    builds: Sequence[RecipeBuild]
    since: str | None
    notes: Sequence[str]
    gaps: Sequence[Gap]
    # What --jll-version gives.
    line: str | None


def make_recipe(
    targets: Sequence[Target],
    root: Path,
    since: str | None,
    context: Context,
    version: str | None = None,
) -> Recipe:
    """Work out the recipe for some targets, to go below `root`. `version` is --jll-version's."""
    line = _line(version)
    obstacles = [(t, system_of(t.job.request.triple).recipe_obstacle) for t in targets]
    notes = sorted({f"{t.job.request.triple} is left out: {why}." for t, why in obstacles if why})
    if all(why for _, why in obstacles):
        raise InputError(" ".join(notes), "Add a Linux or a macOS target.")
    planned = plan_targets([target for target, why in obstacles if not why], context)
    checkout, builds = Checkout(root), []
    with Faults() as faults:
        for target in planned:
            with faults.noted():
                builds.append(recipe_build(target, checkout))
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
    plan = planned[0].plan
    for parts in ([e.plan for e in planned], [e.base for e in planned if e.job.split]):
        require_compiles([part for part in parts if part.inputs.own_sources], context)
    if notice := untested_notice(plan.libtorch.version):
        context.progress.notice(notice)
    gaps = uncovered_hosts([b.triple for b in builds], plan.libtorch.version, checkout.toolkits)
    shared = _Shared(checkout, planned, builds, since, notes, list(gaps), line)
    base = _recipe(planned[0].base, None, shared, context) if plan.inputs.job.split else None
    return replace(_recipe(plan, line, shared, context), base=base)


def differences(recipe: Recipe) -> list[str]:
    return compare_folder(recipe.folder, recipe.files)


def write_recipe(recipe: Recipe, body_path: Path) -> None:
    """Write a recipe and its base, whose pull request goes beside `body_path`."""
    changes: dict[Path, bytes | None] = {}
    for each in filter(None, (recipe.base, recipe)):
        body = body_path if each is recipe else body_path.with_name(body_name(each))
        changes |= {**changes_for(each.folder, each.files), body: each.body}
    change(changes)


def body_name(recipe: Recipe) -> str:
    return f"{recipe.folder.name}-pull-request.md"


def _line(version: str | None) -> str | None:
    if version is None or version.strip().lower() == "auto":
        return None
    asked = JllVersion.parse(version)
    if asked.build is not None:
        raise InputError(
            f"A recipe's version is X.Y.Z, so it cannot be {asked}.",
            "Leave the +N out. Yggdrasil counts that itself.",
        )
    return asked.line


def _recipe(plan: BuildPlan, line: str | None, shared: _Shared, context: Context) -> Recipe:
    name, release, builds = plan.artifact, plan.libtorch.version, shared.builds
    is_wrapper_only, checkout = plan.inputs.job.split, shared.checkout
    folder = checkout.root / name[0] / name
    earlier, version = EarlierRecipe.read(folder), line or usual_line(name, str(release))
    products = [f"lib{plan.inputs.job.api}"]
    if is_wrapper_only:
        needs = dependencies.of_wrapper(builds, str(release), checkout)
    else:
        needs = dependencies.of_libtorch(builds, checkout)
        products += ["libtorch", "libtorch_cpu"] if release.release >= (1, 5) else ["libtorch"]
        products += operator_products(shared.targets)
    compilers = facts()["compilers"]
    compiler = compilers.get(plan.libtorch.cxx_standard, compilers[max(compilers)])
    julias = [checkout.oldest_julia(jll) for build in builds for jll in build.jlls]
    files = {f"bundled/{n}": text for n, text in bundled(_project(plan, shared.targets)).items()}
    with_libtorch = BASE_ARTIFACT if is_wrapper_only else name
    values = {
        "artifact": name,
        "library": plan.inputs.job.api,
        "version": version,
        "release": release,
        "builds": builds,
        "is_wrapper_only": is_wrapper_only,
        "is_base": name == BASE_ARTIFACT,
        "is_pair": shared.targets[0].job.split,
        "gcc": compiler["gcc"],
        "julia_compat": max(filter(None, (compiler["julia"], *julias)), key=Version),
        "has_cuda": any(target.cuda for target in shared.targets),
        "products": products,
        "dependencies": needs,
        "torchart": __version__,
        "command": remaking_command(f"{with_libtorch[0]}/{with_libtorch}", shared.line),
    }
    if not is_wrapper_only:
        files[SETTINGS_FILE] = settings_file(shared.targets, builds)
    files[RECIPE] = render("julia/build_tarballs.jl.j2", **values)
    require_small(folder, files)

    title = f"[{name}] {'Update to' if earlier else 'Add'} v{version}"
    losses = (
        earlier.losses([build.triple for build in builds], products, release) if earlier else {}
    )
    components = {each.key: each for build in builds for each in build.components}.values()
    licenses = {n.removeprefix("bundled/licenses/"): text for n, text in files.items()}
    body = render(
        "markdown/pull_request.md.j2",
        title=title,
        gaps=shared.gaps,
        losses=losses,
        compatible=earlier
        and earlier.version
        and admits(earlier.version, version)
        and earlier.version,
        components=[(each, each.has_text_in(licenses)) for each in components],
        frameworks=sorted({name for build in builds for name in build.frameworks}),
        floors=highest_floors(build.floors for build in builds),
        omitted=reduce(or_, (t.plan.finder.omission for t in shared.targets)).by_package,
        **values,
        **operator_changes(plan, shared.since, earlier, context),
    )
    notes = [*shared.notes, *(" ".join(gap).strip() for gap in shared.gaps)]
    notes += _notes(plan, shared, earlier)
    notes += [
        f"{name}_jll loses {n}: {gap.fact}. {gap.advice}".strip() for n, gap in losses.items()
    ]
    return Recipe(folder, files, title, body, notes)


def _project(plan: BuildPlan, targets: Sequence[PlannedTarget]) -> Mapping[str, bytes]:
    """Return one CMake project for all platforms, with all their licences and one placeholder."""
    plans = [target.plan for target in targets]
    own = {n: text for n, text in plan.wrapper.files.items() if not n.startswith("licenses/")}
    licenses = {
        f"licenses/{name}": text
        for target in reversed(targets)
        for name, text in (
            target.plan if plan.inputs.job.split else target.base
        ).licenses.files.items()
    }
    if plan.inputs.job.split:
        licenses = {n: text for n, text in licenses.items() if not n.startswith(_OF_LIBTORCH)}
    elif not plan.inputs.custom:
        licenses = {
            n: text for n, text in licenses.items() if not n.startswith("licenses/wrapper/")
        }
    # It speaks of one platform, and the pull request of all.
    licenses.pop("licenses/CONTENTS", None)
    omission = reduce(or_, (each.finder.omission for each in plans))
    return {**licenses, **own, **omission.sources}


def _notes(plan: BuildPlan, shared: _Shared, earlier: EarlierRecipe | None) -> list[str]:
    notes, job, custom = [], plan.inputs.job, plan.inputs.custom
    has_base = (shared.checkout.root / BASE_ARTIFACT[0] / BASE_ARTIFACT / RECIPE).is_file()
    if plan.artifact != BASE_ARTIFACT and not job.split and has_base:
        notes.append(
            f"This recipe would duplicate the libtorch of {BASE_ARTIFACT}_jll, and Yggdrasil "
            "wants one package per recipe. Give --split."
        )
    if earlier and not earlier.platforms:
        notes.append("The earlier recipe's platforms could not be read. Check which of them go.")
    if custom and not custom.licenses:
        notes.append("The wrapper's own sources have no licence, in their folder or repository.")
    if any(target.job.cuda_arch for target in shared.targets):
        notes.append("A recipe keeps the code for all GPUs, whatever cuda_arch says.")
    for build in () if job.split else shared.builds:
        if names := ", ".join(build.shipped_nvidias):
            notes.append(
                f"{build.triple} ships NVIDIA's {names} from its archive, as no JLL has that. "
                "Check NVIDIA's licence, and add its text."
            )
    return notes
