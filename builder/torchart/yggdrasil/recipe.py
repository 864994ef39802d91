"""A Yggdrasil recipe, or a pair of them, and the text of each pull request."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path

from packaging.version import Version

from torchart.artifact.manifest import BASE_ARTIFACT
from torchart.binary.min_versions import highest_floors
from torchart.config.targets import Target
from torchart.core.errors import InputError, TorchartError
from torchart.core.files import write_atomically
from torchart.core.resources import render
from torchart.host.context import Context
from torchart.julia_packages.jll_version import JllVersion, usual_line
from torchart.pipeline.compile import require_compiles
from torchart.pipeline.plan import BuildPlan, plan_build
from torchart.pipeline.symbols import symbol_table_for, version_or_location
from torchart.platforms import system_of
from torchart.wrapper.symbols import compare
from torchart.yggdrasil import dependencies
from torchart.yggdrasil.builds import RecipeBuild, recipe_build
from torchart.yggdrasil.facts import RECIPE, facts
from torchart.yggdrasil.folder import (
    ARCHIVE,
    bundled,
    compare_folder,
    require_small,
    write_folder,
)
from torchart.yggdrasil.losses import EarlierRecipe, uncovered_hosts
from torchart.yggdrasil.operators import operator_products
from torchart.yggdrasil.targets import PlannedTarget, plan_targets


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

    root: Path
    targets: Sequence[PlannedTarget]
    builds: Sequence[RecipeBuild]
    since: str | None
    notes: Sequence[str]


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
    builds = [recipe_build(target) for target in planned]
    if len({build.url for build in builds}) < len(builds):
        raise InputError(
            "Two targets have the same source URL.",
            "End --source-url with / to add each file's name, or give each target a source_url.",
        )
    plan = planned[0].plan
    own = [part for target in planned for part in target.plan.inputs.parts if part.own_sources]
    for is_split in dict.fromkeys(part.job.split for part in own):
        require_compiles([plan_build(e, context) for e in own if e.job.split == is_split], context)
    notes += uncovered_hosts([build.triple for build in builds], plan.libtorch.version)
    shared = _Shared(root, planned, builds, since, notes)
    *bases, _ = plan.inputs.parts
    base = _recipe(plan_build(bases[0], context), None, shared, context) if bases else None
    return replace(_recipe(plan, line, shared, context), base=base)


def differences(recipe: Recipe) -> list[str]:
    return compare_folder(recipe.folder, recipe.files)


def write_recipe(recipe: Recipe, body_path: Path) -> None:
    write_folder(recipe.folder, recipe.files)
    write_atomically(body_path, recipe.body)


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
    is_wrapper_only = plan.inputs.job.split
    folder = shared.root / name[0] / name
    earlier, version = EarlierRecipe.read(folder), line or usual_line(name, str(release))
    products = [f"lib{plan.inputs.job.api}"]
    if is_wrapper_only:
        needs = dependencies.of_wrapper(builds, str(release), shared.root)
    else:
        needs = dependencies.of_libtorch(builds, shared.root)
        products += ["libtorch", "libtorch_cpu"] if release.release >= (1, 5) else ["libtorch"]
        products += operator_products(shared.targets)
    compilers = facts()["compilers"]
    compiler = compilers.get(plan.libtorch.cxx_standard, compilers[max(compilers)])
    julias = [
        row.get("julia")
        for jll, row in facts()["jlls"].items()
        if any(jll in b.jlls for b in builds)
    ]
    files = bundled(_project(plan, shared.targets))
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
        "archive": ARCHIVE,
        "archive_sha256": hashlib.sha256(files[ARCHIVE]).hexdigest() if ARCHIVE in files else None,
    }
    files = {f"bundled/{file}": content for file, content in files.items()}
    files[RECIPE] = render("julia/build_tarballs.jl.j2", **values)
    require_small(folder, files)

    title = f"[{name}] {'Update to' if earlier else 'Add'} v{version}"
    losses = (
        earlier.losses([build.triple for build in builds], products, release) if earlier else {}
    )
    notes = [*shared.notes, *_notes(plan, shared, earlier)]
    body = render(
        "markdown/pull_request.md.j2",
        title=title,
        notes=notes,
        losses=losses,
        floors=highest_floors(build.floors for build in builds),
        omitted=reduce(or_, (t.plan.finder.omission for t in shared.targets)).by_package,
        **values,
        **_changes(plan, shared.since, earlier.release if earlier else None, context),
    )
    notes += [f"{name}_jll loses {what}: {why}." for what, why in losses.items()]
    return Recipe(folder, files, title, body, notes)


def _project(plan: BuildPlan, targets: Sequence[PlannedTarget]) -> Mapping[str, bytes]:
    """Return one CMake project for all platforms, with all their licences and one placeholder."""
    plans = [target.plan for target in targets]
    licenses = {
        f"licenses/{name}": text
        for each in reversed(plans)
        for name, text in (each.licenses.files | each.inputs.operators.licenses).items()
        if plan.inputs.custom or not name.startswith("wrapper/")
        if not (plan.inputs.job.split and name.startswith("operators/"))
    }
    if not all("LICENSE" in each.licenses.files for each in plans):
        raise InputError(
            "A recipe needs the text of PyTorch's licence.", "Give it with --license FILE|URL."
        )
    omission = reduce(or_, (each.finder.omission for each in plans))
    return {**licenses, **plan.wrapper.files, **omission.sources}


def _notes(plan: BuildPlan, shared: _Shared, earlier: EarlierRecipe | None) -> list[str]:
    notes, job, custom = [], plan.inputs.job, plan.inputs.custom
    has_base = (shared.root / BASE_ARTIFACT[0] / BASE_ARTIFACT / RECIPE).is_file()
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


def _changes(
    project: BuildPlan, since: str | None, previous: str | None, context: Context
) -> dict[str, object]:
    plan = project.wrapper.plan
    changes: dict[str, object] = {"plan": plan, "changes": None}
    earlier = since or (previous if previous != str(project.libtorch.version) else None)
    if plan is None or earlier is None:
        return changes
    try:
        version, before = symbol_table_for(
            plan.interface.name, *version_or_location(earlier), context
        )
    except TorchartError as error:
        if since:
            raise
        context.progress.notice(
            f"The operator changes since {earlier} are left out. {error.message}"
        )
        return changes
    return changes | {"since": version, "changes": compare(before, plan)}
